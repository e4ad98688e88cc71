# Defines the Ferry:: targets, for both find_package and add_subdirectory. All are imported, so that a user's own
# install(EXPORT) may name them.

cmake_policy(VERSION 3.22)

function(_ferry_define_targets)
  cmake_parse_arguments(arg "" "INCLUDE;SHARED;SONAME;STATIC;PROGRAM" STATIC_NEEDS ${ARGN})

  if(NOT TARGET Ferry::ferry)
    add_library(Ferry::ferry SHARED IMPORTED GLOBAL)
    set_target_properties(Ferry::ferry PROPERTIES
      IMPORTED_LOCATION "${arg_SHARED}" IMPORTED_SONAME "${arg_SONAME}"
      INTERFACE_INCLUDE_DIRECTORIES "${arg_INCLUDE}")

    add_library(Ferry::ferry_static STATIC IMPORTED GLOBAL)
    set_target_properties(Ferry::ferry_static PROPERTIES
      IMPORTED_LOCATION "${arg_STATIC}" INTERFACE_LINK_LIBRARIES "${arg_STATIC_NEEDS}"
      INTERFACE_INCLUDE_DIRECTORIES "${arg_INCLUDE}")

    add_executable(Ferry::program IMPORTED GLOBAL)
    set_target_properties(Ferry::program PROPERTIES IMPORTED_LOCATION "${arg_PROGRAM}")
  endif()

  if(CMAKE_Fortran_COMPILER_LOADED AND NOT TARGET Ferry::fortran)
    _ferry_define_module(fortran Ferry::ferry "${arg_INCLUDE}")
    _ferry_define_module(fortran_static Ferry::ferry_static "${arg_INCLUDE}")
  endif()
endfunction()

# `folder` is lib/ferry-qmckl.
function(_ferry_define_qmckl_targets folder)
  if(TARGET Ferry::qmckl)
    return()
  endif()
  add_library(Ferry::qmckl SHARED IMPORTED GLOBAL)
  set_target_properties(Ferry::qmckl PROPERTIES
    IMPORTED_LOCATION "${folder}/libqmckl.so.1" IMPORTED_SONAME libqmckl.so.1
    INTERFACE_INCLUDE_DIRECTORIES "${folder}/include" INTERFACE_LINK_LIBRARIES Ferry::ferry)

  add_library(Ferry::qmckl_static STATIC IMPORTED GLOBAL)
  set_target_properties(Ferry::qmckl_static PROPERTIES
    IMPORTED_LOCATION "${folder}/libqmckl.a"
    INTERFACE_INCLUDE_DIRECTORIES "${folder}/include" INTERFACE_LINK_LIBRARIES Ferry::ferry_static)
endfunction()

# A .mod file suits one compiler only, so the user's compiler builds it when a target first needs it.
function(_ferry_define_module name library include)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/ferry_${name}_module")
  file(MAKE_DIRECTORY "${folder}")
  add_library(ferry_${name} STATIC EXCLUDE_FROM_ALL "${include}/ferry.F90")
  set_target_properties(ferry_${name} PROPERTIES
    Fortran_MODULE_DIRECTORY "${folder}" Fortran_FORMAT FREE POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(ferry_${name} PUBLIC ${library})
  # The module is Fortran 2018. This comes after the project's own flags, which may ask for an older standard.
  target_compile_options(ferry_${name} PRIVATE $<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=gnu>)

  # The library reads gfortran's and flang's array descriptors. Other compilers' are translated in C.
  if(NOT CMAKE_Fortran_COMPILER_ID MATCHES "^(GNU|LLVMFlang)$")
    if(NOT CMAKE_C_COMPILER_LOADED)
      message(FATAL_ERROR "With ${CMAKE_Fortran_COMPILER_ID} Fortran, ferry's module has a part in C. "
                          "Add C to the LANGUAGES of your project().")
    endif()
    target_sources(ferry_${name} PRIVATE "${include}/ferry_descriptor.c")
    # gcc has a header of this name too, with its own layout.
    file(REAL_PATH "${CMAKE_Fortran_COMPILER}" compiler)
    cmake_path(GET compiler PARENT_PATH compiler_folder)
    find_file(FERRY_FORTRAN_BINDING ISO_Fortran_binding.h NO_DEFAULT_PATH
              PATHS "${compiler_folder}/.." ${CMAKE_Fortran_IMPLICIT_INCLUDE_DIRECTORIES}
              PATH_SUFFIXES include include/flang opt/compiler/include
              DOC "The Fortran compiler's own ISO_Fortran_binding.h")
    if(FERRY_FORTRAN_BINDING)
      # The header is copied, since the others in its folder may be meant for another C compiler.
      configure_file("${FERRY_FORTRAN_BINDING}" "${folder}/ISO_Fortran_binding.h" COPYONLY)
      target_include_directories(ferry_${name} PRIVATE "${folder}")
    endif()
  endif()

  add_library(Ferry::${name} INTERFACE IMPORTED GLOBAL)
  set_target_properties(Ferry::${name} PROPERTIES
    INTERFACE_LINK_LIBRARIES ferry_${name} INTERFACE_INCLUDE_DIRECTORIES "${folder}")
endfunction()
