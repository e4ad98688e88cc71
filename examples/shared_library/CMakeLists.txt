# cmake -S . -B build -DCMAKE_PREFIX_PATH=<ferry's prefix> && cmake --build build && build/benchmark
cmake_minimum_required(VERSION 3.22)
project(orbitals LANGUAGES C)

find_package(Ferry REQUIRED)

# Any pair works.
set(LIBRARY_LINKS Ferry::ferry CACHE STRING "Ferry::ferry or Ferry::ferry_static")
set(PROGRAM_LINKS Ferry::ferry CACHE STRING "Ferry::ferry or Ferry::ferry_static")

add_library(orbitals SHARED orbitals.c)
target_link_libraries(orbitals PRIVATE ${LIBRARY_LINKS} m)

add_executable(benchmark benchmark.c)
target_link_libraries(benchmark PRIVATE orbitals ${PROGRAM_LINKS} m)
