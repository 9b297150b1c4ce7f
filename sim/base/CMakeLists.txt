fakenpu_library(base)
