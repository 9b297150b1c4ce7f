fakenpu_library(graph USES fakenpu_base)
