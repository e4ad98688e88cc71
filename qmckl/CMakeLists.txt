# Builds the library with QMCkl's interface in lib/ferry-qmckl. That folder is installed as it is, and has the shape of a
# prefix, with include/ and lib/, so that a client can take it for QMCkl's.

set(folder "${lib}/ferry-qmckl")
file(GLOB sources CONFIGURE_DEPENDS src/*.c)

add_library(ferry_qmckl_objects OBJECT ${sources})
set_target_properties(ferry_qmckl_objects PROPERTIES C_STANDARD 99 C_EXTENSIONS ON POSITION_INDEPENDENT_CODE ON)
target_include_directories(ferry_qmckl_objects PRIVATE "${PROJECT_SOURCE_DIR}/include")
# These follow a parent project's flags. The checks for NaN must stay, and the static library needs real object code.
target_compile_options(ferry_qmckl_objects PRIVATE -O3 -fno-fast-math -fno-math-errno -fno-trapping-math -fno-lto
                       -Wall -Wextra $<$<BOOL:${FERRY_WERROR}>:-Werror>)

add_library(ferry_qmckl SHARED $<TARGET_OBJECTS:ferry_qmckl_objects>)
target_link_libraries(ferry_qmckl PRIVATE Ferry::ferry m)
# A program may have the real QMCkl too, whose functions must not replace these inside this library.
target_link_options(ferry_qmckl PRIVATE -Wl,--enable-new-dtags -Wl,-Bsymbolic-functions)
# The second run path is for a program that loads it through the link in lib/.
set_target_properties(ferry_qmckl PROPERTIES
  OUTPUT_NAME qmckl SOVERSION 1 DEBUG_POSTFIX "" LINKER_LANGUAGE C LIBRARY_OUTPUT_DIRECTORY "$<1:${folder}>"
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/..;$ORIGIN/../.." INSTALL_RPATH_USE_LINK_PATH OFF)

# The archive has ferry's object too, since clients name it alone. Its internal symbols become local.
set(object "${CMAKE_CURRENT_BINARY_DIR}/qmckl.o")
add_custom_command(OUTPUT "${folder}/libqmckl.a"
  COMMAND "${FERRY_LD}" -r $<TARGET_OBJECTS:ferry_qmckl_objects> -o "${object}"
  COMMAND "${FERRY_OBJCOPY}" --localize-hidden "${object}"
  COMMAND "${CMAKE_COMMAND}" -E copy "${lib}/libferry.a" "${folder}/libqmckl.a"
  COMMAND "${CMAKE_AR}" rsD "${folder}/libqmckl.a" "${object}"
  DEPENDS ferry_qmckl_objects $<TARGET_OBJECTS:ferry_qmckl_objects> ferry_build "${lib}/libferry.a"
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(ferry_qmckl_archive ALL DEPENDS "${folder}/libqmckl.a")

file(MAKE_DIRECTORY "${folder}/lib/pkgconfig")
foreach(file qmckl.h qmckl_gpu.h qmckl_f.F90 qmckl_gpu_f.f90)
  configure_file(include/${file} "${folder}/include/${file}" COPYONLY)
endforeach()
file(CREATE_LINK qmckl_gpu_f.f90 "${folder}/include/qmckl_gpu_f.F90" SYMBOLIC)
file(CREATE_LINK libqmckl.so.1 "${folder}/libqmckl_gpu.so" SYMBOLIC)
file(CREATE_LINK libqmckl.so.1 "${folder}/libqmckl_gpu.so.0" SYMBOLIC)
file(CREATE_LINK libqmckl.a "${folder}/libqmckl_gpu.a" SYMBOLIC)
foreach(file libqmckl.so libqmckl.so.1 libqmckl.a libqmckl_gpu.so libqmckl_gpu.so.0 libqmckl_gpu.a)
  file(CREATE_LINK ../${file} "${folder}/lib/${file}" SYMBOLIC)
endforeach()
list(JOIN static_libraries " " pc_static_libraries)
configure_file(qmckl.pc.in "${folder}/lib/pkgconfig/qmckl.pc" @ONLY)

_ferry_define_qmckl_targets("${folder}")
add_dependencies(Ferry::qmckl ferry_qmckl)
add_dependencies(Ferry::qmckl_static ferry_qmckl_archive)
