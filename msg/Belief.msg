# All that a planner knows of the source. The stamp is that of the newest reading.
std_msgs/Header header
string mission
bool finished                   # the search is over; `estimate` has the answer

# The probability that the strongest source is in each cell, row by row from the origin.
geometry_msgs/Point origin      # m, the lower left corner
float64 resolution              # m
uint32 rows
uint32 columns
float32[] probability

Reading[] latest                # the last reading that it includes from each robot's first sensor

# Weighted guesses, where the grid alone cannot predict readings. The values are row by row.
string[] hypothesis_names
float32[] hypothesis_values
float32[] hypothesis_weights

# Where the estimator needs the nearest robot to read next.
bool has_request
geometry_msgs/Point request

float64 max_speed               # m/s, the limit that a slow sensor sets; 0 if none
