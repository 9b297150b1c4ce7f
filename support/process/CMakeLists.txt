fakenpu_library(process USES fakenpu_base)
