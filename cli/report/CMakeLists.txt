fakenpu_library(report USES fakenpu_text)
