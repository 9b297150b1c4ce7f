fakenpu_library(compare USES fakenpu_text fakenpu_campaign
                PRIVATE fakenpu_external_heuristic fakenpu_oracle fakenpu_partition fakenpu_fake fakenpu_shrink fakenpu_outputs)
