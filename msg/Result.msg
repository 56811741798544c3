# Simulation only: how the search went, judged against the truth.
bool found
Source[] sources
string note
geometry_msgs/Point[] truth     # m, strongest first
uint64 steps
float64 seconds                 # of mission time
uint32 collisions
float64 path_length             # m, of all robots together
bool success                    # found, and at the right place
float64 nu                      # above 0, what was sought is a place with this much signal
Finding[] findings              # about the sensors and the model
