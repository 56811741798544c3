# One measurement. The stamp is the end of the exposure, and the frame is the map's.
std_msgs/Header header
string mission
uint32 robot
uint64 sequence                 # counts this sensor's readings
geometry_msgs/Point position    # m, of the sensor
float64 value                   # a count, or an analog value in any unit
float64 exposure 1.0            # s
bool saturated                  # the true value may be higher
bool has_wind
geometry_msgs/Vector3 wind      # m/s, the velocity of the air
bool more_follow                # in lockstep: further readings with this stamp come next
uint32 sensor                   # the index among this robot's sensors, from 0 to 15
bool has_z                      # position.z is known; otherwise it is ignored
float64 position_error          # m, the standard deviation of x and of y; 0 if unknown
