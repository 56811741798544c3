# A conclusion about a sensor or the model, such as a lag or readings that were dropped.
string kind                     # the name of a FindingKind
string text                     # for users
string sensor                   # such as "robot 1"; empty if it applies to all
string[] names                  # of the quantities in `text`
float64[] values                # one for each name
