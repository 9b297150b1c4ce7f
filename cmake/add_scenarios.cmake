include_guard(GLOBAL)

# fakenpu_add_scenarios(DIR [ARGS argument...] [LABELS label...])
#
# Makes a ctest test of each .yaml and .yml file in DIR and below, which runs `fakenpu replay FILE` with the ARGS.
# The next build finds new files. A scenario that replay skips shows as skipped.
function(fakenpu_add_scenarios folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ARGS;LABELS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "fakenpu_add_scenarios: expected ARGS or LABELS, not \"${arg_UNPARSED_ARGUMENTS}\"")
  endif()
  get_filename_component(folder "${folder}" ABSOLUTE)
  if(NOT IS_DIRECTORY "${folder}")
    message(FATAL_ERROR "fakenpu_add_scenarios: ${folder} is not a folder")
  endif()

  string(REGEX REPLACE "[][*?]" "[\\0]" pattern "${folder}")
  file(GLOB_RECURSE files FOLLOW_SYMLINKS CONFIGURE_DEPENDS RELATIVE "${folder}"
       "${pattern}/*.[yY][aA][mM][lL]" "${pattern}/*.[yY][mM][lL]")
  list(FILTER files EXCLUDE REGEX "(^|/)\\.")
  if(NOT files)
    message(WARNING "fakenpu_add_scenarios: ${folder} holds no .yaml or .yml file")
  endif()

  get_filename_component(folder_name "${folder}" NAME)
  foreach(file IN LISTS files)
    # A folder may be added again with other ARGS.
    set(name "${folder_name}/${file}")
    set(copy 1)
    while(TEST "${name}")
      math(EXPR copy "${copy} + 1")
      set(name "${folder_name}/${file}.${copy}")
    endwhile()
    add_test(NAME "${name}" COMMAND fakenpu::fakenpu replay "${folder}/${file}" ${arg_ARGS})
    set_tests_properties("${name}" PROPERTIES LABELS "${arg_LABELS}"
                                              SKIP_REGULAR_EXPRESSION "0 passed, 0 failed, 1 skipped\n")
  endforeach()
endfunction()
