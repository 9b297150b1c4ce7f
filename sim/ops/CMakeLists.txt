fakenpu_library(ops USES fakenpu_graph)
