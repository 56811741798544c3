# The answer so far. The stamp is that of the newest reading.
uint8 SEARCHING=0
uint8 FOUND=1
uint8 NOT_FOUND=2

std_msgs/Header header
string mission
uint8 state
Source[] sources                # strongest first; the best guess unless the state is FOUND
string note                     # what a user should know, such as why nothing was found
Finding[] findings              # about the sensors and the model
