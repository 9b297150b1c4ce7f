fakenpu_library(compare USES fakenpu_report fakenpu_campaign
                PRIVATE fakenpu_external_heuristic fakenpu_oracle fakenpu_partition fakenpu_fake fakenpu_shrink fakenpu_format)
target_compile_options(fakenpu_compare PRIVATE ${FAKENPU_COLD_CODE})
