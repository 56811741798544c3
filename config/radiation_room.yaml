# A gamma source of unknown activity in a 12 x 8 m waste store, whose walls and drums absorb.
# docs/real_leaks.md has the results.
/**:
  ros__parameters:
    map: waste_store
    planner: lookahead
    time_limit: 600.0
    tolerance: 0.5
    mcmc:
      gain: 0.01
    unicycle:
      speed: 0.3

    # What is true in the simulation.
    world:
      kind: radiation
      field: none
      sensor: none
      start_distance: 3.0

    # What the robot assumes. It infers the activity, the background and the absorption.
    model:
      field: inverse_square
      sensor: poisson
