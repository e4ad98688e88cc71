# Each benchmark is built as suite/bench_NAME. Its test only checks that it runs at a small size, and ignores the times.

function(ferry_bench_test name)
  add_test(NAME bench_${name} COMMAND "${suite}/bench_${name}" --small ${ARGN})
  set_tests_properties(bench_${name} PROPERTIES LABELS bench SKIP_RETURN_CODE 77 TIMEOUT 600
                       ENVIRONMENT "FERRY_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache")
endfunction()

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(QMCKL QUIET IMPORTED_TARGET qmckl)
endif()

function(ferry_bench_use_qmckl program)
  if(QMCKL_FOUND)
    target_compile_definitions(${program} PRIVATE HAVE_QMCKL)
    target_include_directories(${program} SYSTEM PRIVATE ${QMCKL_INCLUDE_DIRS})
    target_link_libraries(${program} PRIVATE PkgConfig::QMCKL)
  endif()
endfunction()

set(qmc_data "${PROJECT_SOURCE_DIR}/c-tests/data/qmc")
ferry_suite_program(bench_walkers walkers.c)
# The FMA peak must be right in any build type.
target_compile_options(bench_walkers PRIVATE -O2)
ferry_bench_use_qmckl(bench_walkers)
ferry_bench_test(walkers --data "${qmc_data}")

ferry_suite_program(bench_qmckl_interface qmckl_interface.c)
target_link_libraries(bench_qmckl_interface PRIVATE Ferry::qmckl)
ferry_bench_test(qmckl_interface "${qmc_data}/h2o_ae.h5")

ferry_suite_program(bench_overheads overheads.c)
ferry_bench_test(overheads)

# The baseline gets its best ordinary flags. -ffast-math lets gcc call glibc's vector exp. It is not given to the
# linker, which would flush denormals to zero for ferry too.
include(CheckCCompilerFlag)
check_c_compiler_flag(-mprefer-vector-width=512 FERRY_HAS_VECTOR_WIDTH)
set(baseline_flags -O3 -march=native -ffast-math $<$<BOOL:${FERRY_HAS_VECTOR_WIDTH}>:-mprefer-vector-width=512>)

if(CMAKE_CXX_COMPILER_LOADED)
  ferry_suite_program(bench_arrays arrays.c arrays_peers.cpp)
  set_source_files_properties(arrays_peers.cpp PROPERTIES COMPILE_OPTIONS "${baseline_flags}")
  ferry_bench_test(arrays)
else()
  ferry_suite_skip(bench_arrays bench "there is no C++ compiler")
endif()

find_package(OpenMP QUIET COMPONENTS C)
if(OpenMP_C_FOUND)
  ferry_suite_program(bench_openmp openmp.c openmp_loops.c)
  set_source_files_properties(openmp_loops.c PROPERTIES COMPILE_OPTIONS "${baseline_flags}")
  target_link_libraries(bench_openmp PRIVATE OpenMP::OpenMP_C)
  ferry_bench_test(openmp)

  ferry_suite_program(bench_qmckl qmckl.c)
  target_link_libraries(bench_qmckl PRIVATE OpenMP::OpenMP_C)
  ferry_bench_use_qmckl(bench_qmckl)
  ferry_bench_test(qmckl "${PROJECT_SOURCE_DIR}/c-tests/data/h2o_ccpvdz.h5")
else()
  message(STATUS "No OpenMP: bench_openmp and bench_qmckl are not built")
  ferry_suite_skip(bench_openmp bench "the C compiler has no OpenMP")
  ferry_suite_skip(bench_qmckl bench "the C compiler has no OpenMP")
endif()

# bench_simulations runs two examples and their peers. A peer is built with and without -ffast-math, for this processor
# and for AVX2.
if(TARGET Ferry::fortran)
  find_package(OpenMP QUIET COMPONENTS C Fortran)
endif()
if(OpenMP_C_FOUND AND OpenMP_Fortran_FOUND AND CMAKE_Fortran_COMPILER_ID STREQUAL GNU AND FERRY_HAS_VECTOR_WIDTH)
  ferry_suite_program(bench_simulations simulations.c)
  target_compile_definitions(bench_simulations PRIVATE "BENCHES_DIR=\"${CMAKE_CURRENT_SOURCE_DIR}\"")
  add_dependencies(bench_simulations example_lennard_jones_c example_conjugate_gradients_fortran)
  foreach(source lennard_jones.c conjugate_gradients.F90)
    cmake_path(GET source STEM name)
    foreach(variant native native_fast avx2 avx2_fast)
      set(peer peer_${name}_${variant})
      ferry_suite_program(${peer} peers/${source})
      target_link_libraries(${peer} PRIVATE OpenMP::OpenMP_C OpenMP::OpenMP_Fortran)
      target_compile_options(${peer} PRIVATE -O3 -march=native -mprefer-vector-width=512 -ffp-contract=fast)
      if(variant MATCHES avx2)
        target_compile_options(${peer} PRIVATE -mno-avx512f)
      endif()
      if(variant MATCHES fast)
        target_compile_options(${peer} PRIVATE -ffast-math)
      endif()
      add_dependencies(bench_simulations ${peer})
    endforeach()
  endforeach()
  ferry_bench_test(simulations)
else()
  message(STATUS "No gfortran with OpenMP for x86-64: bench_simulations is not built")
  ferry_suite_skip(bench_simulations bench "it needs gfortran with OpenMP, on x86-64")
endif()

# LLVM can offload to the host's own architecture, which runs the real libomptarget with no GPU.
find_program(FERRY_OFFLOAD_CLANG clang-19 DOC "The clang that builds bench_libomptarget")
if(FERRY_OFFLOAD_CLANG)
  execute_process(COMMAND "${FERRY_OFFLOAD_CLANG}" -dumpmachine OUTPUT_VARIABLE triple OUTPUT_STRIP_TRAILING_WHITESPACE)
  execute_process(COMMAND "${FERRY_OFFLOAD_CLANG}" -print-resource-dir OUTPUT_VARIABLE resources
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(FERRY_OFFLOAD_CLANG AND EXISTS "${resources}/../../libomptarget.so"
   AND EXISTS "${resources}/../../../bin/clang-offload-packager")
  add_custom_command(OUTPUT "${suite}/bench_libomptarget"
    COMMAND "${FERRY_OFFLOAD_CLANG}" -O3 -Wall -Wextra $<$<BOOL:${FERRY_WERROR}>:-Werror> -fopenmp
            -fopenmp-targets=${triple} "-I${PROJECT_SOURCE_DIR}/include" "${CMAKE_CURRENT_SOURCE_DIR}/libomptarget.c"
            "-L${lib}" -lferry -lm "-Wl,-rpath,${lib}:${resources}/../.." -o "${suite}/bench_libomptarget"
    DEPENDS libomptarget.c bench.h "${PROJECT_SOURCE_DIR}/include/ferry.h" ferry_build
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(bench_libomptarget_program ALL DEPENDS "${suite}/bench_libomptarget")
  ferry_bench_test(libomptarget)
else()
  message(STATUS "No clang-19 with libomptarget and the offload tools: bench_libomptarget is not built")
  ferry_suite_skip(bench_libomptarget bench "clang-19, libomptarget or the offload tools are not installed")
endif()

# ferry_bench_on_standin(NAME [ARGUMENT...])
function(ferry_bench_on_standin name)
  ferry_suite_program(bench_${name} ${name}.c)
  if(FERRY_TEST_STANDINS)
    add_test(NAME bench_${name}
             COMMAND "${PROJECT_SOURCE_DIR}/scripts/with-standin" a100 $<TARGET_FILE:bench_${name}> --small ${ARGN})
    set_tests_properties(bench_${name} PROPERTIES LABELS bench SKIP_RETURN_CODE 77 TIMEOUT 600
                         ENVIRONMENT "FERRY_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache")
  endif()
endfunction()

ferry_bench_on_standin(gpu_driver)
ferry_bench_on_standin(gpu_walkers --data "${qmc_data}")

# CUB comes with nvcc. It needs a real card, so no test runs this benchmark; scripts/gpu-bundle packs it.
find_program(FERRY_NVCC nvcc HINTS ENV CUDA_HOME PATH_SUFFIXES bin DOC "The nvcc that builds bench_gpu_cub")
if(FERRY_NVCC AND NOT FERRY_NVCC_HAS_CUB)
  execute_process(COMMAND "${FERRY_NVCC}" -arch=all-major -x cu -include cub/version.cuh -c /dev/null
                          -o "${CMAKE_CURRENT_BINARY_DIR}/cub_probe.o"
                  RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  string(COMPARE EQUAL "${status}" 0 has_cub)
  set(FERRY_NVCC_HAS_CUB ${has_cub} CACHE INTERNAL "")
endif()
if(FERRY_NVCC AND FERRY_NVCC_HAS_CUB)
  add_custom_command(OUTPUT "${suite}/bench_gpu_cub"
    COMMAND "${FERRY_NVCC}" -O3 -arch=all-major -Wno-deprecated-gpu-targets "-I${PROJECT_SOURCE_DIR}/include"
            "${CMAKE_CURRENT_SOURCE_DIR}/gpu_cub.c" "${CMAKE_CURRENT_SOURCE_DIR}/gpu_cub_peers.cu"
            "-L${lib}" -lferry -Xlinker "-rpath=${lib}" -Xlinker --enable-new-dtags -o "${suite}/bench_gpu_cub"
    DEPENDS gpu_cub.c gpu_cub_peers.cu gpu_cub_peers.h bench.h "${PROJECT_SOURCE_DIR}/include/ferry.h" ferry_build
    VERBATIM)
  add_custom_target(bench_gpu_cub_program DEPENDS "${suite}/bench_gpu_cub")
else()
  message(STATUS "No nvcc with CUB: bench_gpu_cub cannot be built")
endif()
