# A TurtleBot 4 with Nav2 and a gas sensor. Copy this file, and edit `adapter` for yours.
# docs/deployment.md is the guide. With no `map` here, the map comes from /map.
/**:
  ros__parameters:
    adapter:
      topic: gas
      field: data        # or preset: gas_sensor, for olfaction_msgs
      quantity: level
      warm_up: 0.0

    # A leak of unknown strength, and a sensor that rises with the gas.
    model:
      field: gaussian_plume
      sensor: intermittent
    planner: lookahead
    declaration:
      radius: 0.45

    pose:
      base_frame: base_link
    drive:
      through: nav2      # or driver, which uses the next three
      topic: cmd_vel
      stamped: true
      scan_topic: scan
    robot:
      radius: 0.18
    unicycle:
      speed: 0.26
      turn_rate: 1.0
