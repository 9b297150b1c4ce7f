fakenpu_library(profile USES fakenpu_driver fakenpu_ops)
