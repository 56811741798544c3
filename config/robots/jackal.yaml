# A Clearpath Jackal with Nav2 and a gas sensor. Copy this file, and edit `adapter` for yours.
# Launch it with the robot's namespace, such as namespace:=j100_0001. The map comes from its `map`.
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
      scan_topic: sensors/lidar2d_0/scan
    nav2:
      tolerance: 0.3     # as in Clearpath's Nav2 settings for the Jackal
    robot:
      radius: 0.34
    unicycle:
      speed: 0.4
      turn_rate: 1.0
