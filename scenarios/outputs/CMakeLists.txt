fakenpu_library(outputs USES fakenpu_format PRIVATE fakenpu_yaml)
