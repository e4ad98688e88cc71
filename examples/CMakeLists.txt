# Every example checks its own answer, and so is a test too.

file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.c *.F90)
if(NOT TARGET Ferry::fortran)
  list(FILTER sources EXCLUDE REGEX "\\.F90$")
endif()
foreach(source IN LISTS sources)
  string(REGEX REPLACE "\\.c$" _c program example_${source})
  string(REGEX REPLACE "\\.F90$" _fortran program ${program})
  ferry_suite_program(${program} ${source})
  ferry_suite_run_everywhere(${program})
endforeach()
