# cmake -S . -B build -DCMAKE_PREFIX_PATH=<ferry's prefix> && cmake --build build && build/benchmark
cmake_minimum_required(VERSION 3.22)
project(orbitals LANGUAGES C)

find_package(Ferry REQUIRED)

# Any pair works. A static copy is hidden, so that each side really uses its own.
add_link_options(-Wl,--exclude-libs,ALL)
set(LIBRARY_LINKS Ferry::qmckl CACHE STRING "Ferry::qmckl or Ferry::qmckl_static")
set(PROGRAM_LINKS Ferry::qmckl CACHE STRING "Ferry::qmckl or Ferry::qmckl_static")

add_library(orbitals SHARED orbitals.c)
target_link_libraries(orbitals PRIVATE ${LIBRARY_LINKS} m)

add_executable(benchmark benchmark.c)
target_link_libraries(benchmark PRIVATE orbitals ${PROGRAM_LINKS} m)
