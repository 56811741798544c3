geometry_msgs/Point position    # m, x and y
float64 radius_95               # m; the source is this near horizontally with probability 0.95
float64 strength                # in the model's own unit; NaN where it is not inferred
float64 z                       # m; NaN where the height is not inferred
float64[2] z_95                 # m; z is between these bounds with probability 0.95, or both are NaN
