fakenpu_library(reference USES fakenpu_format)
