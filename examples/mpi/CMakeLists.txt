# cmake -S . -B build -DCMAKE_PREFIX_PATH=<ferry's prefix> && cmake --build build && mpirun -n 2 build/walkers
cmake_minimum_required(VERSION 3.22)
project(walkers LANGUAGES C)

find_package(Ferry REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)

foreach(program walkers vmc)
  add_executable(${program} ${program}.c)
  target_link_libraries(${program} PRIVATE Ferry::ferry MPI::MPI_C m)
endforeach()
