# A leak of unknown strength in a draughty 10 x 6 m plant room. The gas travels in puffs, on a wind
# that meanders and flows round the machines. docs/real_leaks.md has the variants and the results.
/**:
  ros__parameters:
    map: plant_room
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
        wind: normal
        anemometer: true

    # What the robot assumes: some plume, and a sensor that rises with the gas.
    model:
      field: gaussian_plume
      sensor: intermittent
