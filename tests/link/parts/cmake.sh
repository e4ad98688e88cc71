# shellcheck shell=bash disable=SC2154
# Tests what the docs' projects leave out of the CMake package: options, errors and packages that depend on it.

# listing FOLDER LANGUAGES: writes a CMakeLists.txt, whose body is the standard input.
listing() {
  mkdir -p "$1"
  { echo "cmake_minimum_required(VERSION 3.22)" && echo "project(user LANGUAGES $2)" && cat; } >"$1/CMakeLists.txt"
}

# is_refused_by_cmake WORDS LANGUAGES LINE...
is_refused_by_cmake() {
  printf '%s\n' "${@:3}" | listing . "$2"
  refuses "$1" cmake -S . -B build
}

fortran_program() {
  cat >"$1" <<'END'
use ferry
real :: a(4, 5) = 1
call ferry_check(ferry_map_enter(a, FERRY_MAP_TO))
a = 0
call ferry_check(ferry_update_from(a(2, :)))
print '(a, i0)', 'elements back: ', nint(sum(a))
end
END
}

# shared_library_example LIBRARY_LINKS PROGRAM_LINKS
shared_library_example() {
  cmake_build "$checkout/examples/shared_library" -DLIBRARY_LINKS="Ferry::$1" -DPROGRAM_LINKS="Ferry::$2"
  prints "one runtime" on cpu build/benchmark
  prints "one runtime" on w6800 build/benchmark
}

fortran_alone() {
  needs gfortran
  fortran_program main.f90
  listing . Fortran <<'END'
string(APPEND CMAKE_Fortran_FLAGS " -std=f2008")
find_package(Ferry REQUIRED)
add_executable(main main.f90)
target_link_libraries(main Ferry::fortran_static)
END
  cmake_build .
  prints "elements back: 5" on cpu build/main
}

# flang stands in for a compiler that ferry does not know, whose own descriptor header must be found.
unknown_fortran_compiler() {
  needs flang-new-19
  fortran_program main.f90
  listing . "C Fortran" <<'END'
set(CMAKE_Fortran_COMPILER_ID Other)
find_package(Ferry REQUIRED)
set(CMAKE_Fortran_COMPILER_ID LLVMFlang)
add_executable(main main.f90)
target_link_libraries(main Ferry::fortran)
END
  FC=flang-new-19 FFLAGS=-DFERRY_PORTABLE_DESCRIPTORS cmake_build .
  contains "$(nm build/main)" ferry_portable_map_enter
  prints "elements back: 5" on cpu build/main
}

# A library that exposes ferry is installed with its own package, and used by a third project.
a_package_on_top() {
  needs gfortran
  listing middle Fortran <<'END'
find_package(Ferry REQUIRED)
add_library(middle STATIC middle.f90)
target_link_libraries(middle PUBLIC Ferry::fortran)
install(TARGETS middle EXPORT MiddleTargets)
install(EXPORT MiddleTargets NAMESPACE Middle:: DESTINATION lib/cmake/Middle)
END
  fortran_program middle/middle.f90
  sed -i "1i subroutine middle" middle/middle.f90
  cmake_build middle
  cmake --install build --prefix "$PWD/installed"
  rm -r build
  listing top Fortran <<'END'
find_package(Ferry REQUIRED)
find_package(Ferry REQUIRED)
include(../installed/lib/cmake/Middle/MiddleTargets.cmake)
add_executable(main main.f90)
target_link_libraries(main Middle::middle)
END
  printf 'call middle\nend\n' >top/main.f90
  cmake_build top
  prints "elements back: 5" on cpu build/main
}

# The program that compiles the kernels is made by the same build, and the target belongs to another folder.
kernels_in_a_parent_project() {
  needs "$2"
  listing . C <<END
add_subdirectory("$checkout" ferry EXCLUDE_FROM_ALL)
add_subdirectory(program)
ferry_add_kernels(main SOURCE kernel.c SYMBOL code TARGETS cpu)
END
  listing program C <<'END'
add_executable(main main.c)
target_link_libraries(main Ferry::ferry)
END
  echo 'FERRY_KERNEL void fill(ferry_index i, double *a) { a[i] = 1; }' >kernel.c
  cat >program/main.c <<'END'
#include <ferry.h>
extern const unsigned char code[];
extern const size_t code_size;
int main(void) { return ferry_kernel_create_from_memory(code, code_size, "fill", &(ferry_kernel){0}) != 0; }
END
  CMAKE_BUILD_PARALLEL_LEVEL=2 cmake_build . -G "$1" -DFERRY_PREBUILT_DIR="$(products)"
  FERRY_CC=/nonexistent on cpu build/program/main
}

# A change to a header that the kernels include must reach the program.
kernels_in_fortran() {
  needs gfortran
  needs "$2"
  mkdir "my headers"
  echo '#define VALUE (SCALE * 2)' >"my headers/value.h"
  printf '#include <value.h>\nFERRY_KERNEL void k(ferry_index i, FERRY_SUM int *sum) { *sum = VALUE; }\n' >kernel.c
  cat >main.f90 <<'END'
use ferry
use code_module, only: code
integer(ferry_handle) :: kernel
integer :: total
call ferry_check(ferry_kernel_create_from_memory(code(), 'k', kernel))
call ferry_check(ferry_parallel_for(kernel, 1, total))
print '(a, i0)', 'total: ', total
end
END
  listing . Fortran <<'END'
find_package(Ferry REQUIRED)
add_executable(main main.f90)
target_link_libraries(main Ferry::fortran)
ferry_add_kernels(main SOURCE kernel.c SYMBOL code TARGETS cpu INCLUDE_DIRECTORIES "my headers" DEFINES "SCALE=(10 + 1)")
END
  cmake_build . -G "$1"
  FERRY_CC=/nonexistent prints "total: 22" on cpu build/main
  echo '#define VALUE (SCALE * 3)' >"my headers/value.h"
  cmake --build build
  prints "total: 33" on cpu build/main
}

# Installs ferry as a Linux distribution would, and then moves it to a folder with a space in its name.
staged_with_other_folders() {
  needs pkg-config
  cmake_build "$checkout" -DFERRY_BUILD_TESTS=OFF -DFERRY_PREBUILT_DIR="$(products)" \
    -DCMAKE_INSTALL_PREFIX=/opt/ferry -DCMAKE_INSTALL_LIBDIR=lib/arch -DCMAKE_INSTALL_INCLUDEDIR=include/ferry
  DESTDIR=$PWD/stage cmake --install build
  rm -r build
  local root=$PWD/stage/opt/ferry
  [[ $(PKG_CONFIG_PATH=$root/lib/arch/pkgconfig pkg-config --variable=fortran_source ferry) -ef \
  $root/include/ferry/ferry.F90 ]] || fail "ferry.pc names another folder"
  mv "$root" "my ferry"
  cmake_build "$checkout/examples/shared_library" -DFerry_DIR="$PWD/my ferry/lib/arch/cmake/Ferry"
  contains "$(ldd build/benchmark)" "my ferry/lib/arch/libferry.so.0"
  prints "one runtime" on cpu build/benchmark
}

# A mock cargo shows which arguments the options give it, without compiling everything again.
options_reach_cargo() {
  mkdir -p cuda/lib64/stubs rocm/{lib,include/hip} target
  touch cuda/lib64/stubs/libcuda.so rocm/lib/libamdhip64.so rocm/include/hip/hip_runtime_api.h
  ln -s "$(products)" target/release
  cat >cargo <<END
#!/bin/sh
echo "\$* CUDA=\$CUDA_LIBRARY_PATH HIP=\$HIP_PATH" >"$PWD/asked"
END
  chmod +x cargo
  unset CUDA_LIBRARY_PATH HIP_PATH
  CUDA_HOME=$PWD/cuda ROCM_PATH=$PWD/rocm cmake -S "$checkout" -B build -DFERRY_BUILD_TESTS=OFF \
    -DFERRY_CARGO="$PWD/cargo" -DFERRY_CARGO_TARGET_DIR="$PWD/target" -DFERRY_CUDA=ON -DFERRY_HIP=ON
  cmake --build build
  contains "$(<asked)" "--locked --target-dir $PWD/target --features cuda --features hip CUDA=$PWD/cuda HIP=$PWD/rocm"
  local file
  for file in build/package/{ferry.pc,FerryConfig.cmake}; do
    contains "$(tr ';' ' ' <"$file")" "-L$PWD/cuda/lib64/stubs -lcuda -L$PWD/rocm/lib -lamdhip64"
  done
}

for pair in "qmckl qmckl" "qmckl qmckl_static" "qmckl_static qmckl" "qmckl_static qmckl_static"; do
  check "the shared library example, with $pair" shared_library_example "${pair% *}" "${pair#* }"
done
check "a project with no C, in Fortran 2008" fortran_alone
check "a Fortran compiler that ferry does not know" unknown_fortran_compiler
check "a package that depends on ferry" a_package_on_top
check "kernels in a parent project, by make" kernels_in_a_parent_project "Unix Makefiles" make
check "kernels in a parent project, by ninja" kernels_in_a_parent_project Ninja ninja
check "kernels with headers in Fortran, by make" kernels_in_fortran "Unix Makefiles" make
check "kernels with headers in Fortran, by ninja" kernels_in_fortran Ninja ninja
check "DESTDIR, other folders and a space" staged_with_other_folders
check "FERRY_CUDA and FERRY_HIP reach cargo and the static link" options_reach_cargo

check "a toolkit that is not there" refuses "Set FERRY_CUDA_ROOT" \
  cmake -S "$checkout" -B build -DFERRY_BUILD_TESTS=OFF -DFERRY_CUDA=ON -DFERRY_CUDA_ROOT=/nonexistent
check "a version that is too new" is_refused_by_cmake "version: $version" C "find_package(Ferry 999 REQUIRED)"
check "the Fortran component without the language" is_refused_by_cmake "must be enabled before find_package" C \
  "find_package(Ferry REQUIRED COMPONENTS Fortran)"
check "ferry_add_kernels without targets" is_refused_by_cmake "ferry_add_kernels needs TARGETS" C \
  "find_package(Ferry REQUIRED)" "ferry_add_kernels(main SOURCE a.c SYMBOL a)"
