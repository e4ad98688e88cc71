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
  # The simulations take seconds, so only the machine's own device runs them at full size.
  if(program MATCHES "lennard_jones|conjugate_gradients|metropolis")
    ferry_suite_run(${program} checked LABEL simd SET FERRY_BACKEND=set:cpu FERRY_CHECK=set:1)
    set_property(TEST ${program}.cpu ${program}.host ${program}.checked APPEND
                 PROPERTY ENVIRONMENT_MODIFICATION TEST_SMALL=set:1)
  endif()
endforeach()

# shared_library/ and mpi/ are projects of their own, which tests/link/run builds against an installed ferry.
add_library(orbitals_example SHARED shared_library/orbitals.c)
set_target_properties(orbitals_example PROPERTIES LIBRARY_OUTPUT_DIRECTORY "$<1:${suite}>")
target_link_libraries(orbitals_example PUBLIC Ferry::qmckl m)
ferry_suite_program(example_shared_library_c shared_library/benchmark.c)
target_link_libraries(example_shared_library_c PRIVATE orbitals_example)
ferry_suite_run_everywhere(example_shared_library_c)
