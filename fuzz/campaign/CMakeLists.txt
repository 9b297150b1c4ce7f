fakenpu_library(campaign USES fakenpu_shrink fakenpu_properties fakenpu_targets fakenpu_generate fakenpu_process
                PRIVATE fakenpu_reference fakenpu_profile fakenpu_format fakenpu_registry fakenpu_boost)
