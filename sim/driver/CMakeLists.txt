fakenpu_library(driver USES fakenpu_graph)
