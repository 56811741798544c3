# A leak of unknown strength in a ventilated 12 x 8 m building: five rooms and a corridor. The gas
# passes through doors, circles in eddies and builds up in slow air. See docs/buildings.md.
/**:
  ros__parameters:
    map: workshops
    planner: lookahead
    time_limit: 600.0
    tolerance: 0.5
    declaration:
      radius: 0.45
    mcmc:
      gain: 0.005
    unicycle:
      speed: 0.3

    # What is true in the simulation.
    world:
      kind: turbulent
      field: none
      sensor: none
      start_distance: 3.0
      turbulent:
        sensor: pid
        anemometer: true
        flow: ventilated
        inlets: [0.0, 6.2, 0.0, 1.2]
        outlets: [12.0, 7.0, 12.0, 1.0]

    # What the robot assumes: some plume, and a sensor that rises with the gas.
    model:
      field: gaussian_plume
      sensor: intermittent
