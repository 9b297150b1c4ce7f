fakenpu_library(campaign USES fakenpu_shrink fakenpu_properties fakenpu_targets fakenpu_generate
                PRIVATE fakenpu_profile fakenpu_boost)
target_compile_options(fakenpu_campaign PRIVATE ${FAKENPU_COLD_CODE})
