# A wheeled robot looks for a gas source in a small laboratory building.
# docs/settings.md lists every setting.
/**:
  ros__parameters:
    map: lab
    planner: lookahead
    time_limit: 1800.0
    max_probability:
      alpha: 0.5
    mcmc:
      gain: 2.0

    # What is true in the simulation.
    world:
      field: advection_diffusion
      sensor: poisson
      advection_diffusion:
        release_rate: 5.0
        diffusivity: 1.0
        decay_length: 0.7
        wind: [0.5, 0.0]
        sensor_size: 0.1
        core_radius: 0.1

    # What the robot assumes.
    model:
      field: advection_diffusion
      sensor: poisson
      advection_diffusion:
        release_rate: 5.0
        diffusivity: 1.0
        decay_length: 0.7
        wind: [0.5, 0.0]
        sensor_size: 0.1
        core_radius: 0.1
