# Installed files find one another by relative paths, so the prefix can be moved.

include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/Ferry")
set(generated "${PROJECT_BINARY_DIR}/package")

configure_package_config_file("${CMAKE_CURRENT_LIST_DIR}/FerryConfig.cmake.in" "${generated}/FerryConfig.cmake"
  INSTALL_DESTINATION "${package_dir}"
  PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR
  NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
# The ABI only grows, so any later release with the same major version is compatible.
write_basic_package_version_file("${generated}/FerryConfigVersion.cmake" COMPATIBILITY SameMajorVersion)

file(RELATIVE_PATH pc_prefix "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
string(REGEX REPLACE "/$" "" pc_prefix "${pc_prefix}")
foreach(folder BINDIR INCLUDEDIR LIBDIR)
  set(pc_${folder} "\${prefix}")
  cmake_path(APPEND pc_${folder} "${CMAKE_INSTALL_${folder}}")
endforeach()
list(JOIN static_libraries " " pc_static_libraries)
configure_file("${CMAKE_CURRENT_LIST_DIR}/ferry.pc.in" "${generated}/ferry.pc" @ONLY)
configure_file("${PROJECT_SOURCE_DIR}/qmckl/ferry-qmckl.pc.in" "${generated}/ferry-qmckl.pc" @ONLY)

install(PROGRAMS "${bin}/ferry" TYPE BIN)
install(PROGRAMS "${lib}/${shared_name}" TYPE LIB)
install(FILES "${lib}/${soname}" "${lib}/libferry.so" "${lib}/libferry.a" TYPE LIB)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/" TYPE INCLUDE FILES_MATCHING REGEX "\\.(h|c|F90|inc)$")
install(DIRECTORY "${lib}/ferry-qmckl" TYPE LIB USE_SOURCE_PERMISSIONS)
install(FILES "${generated}/ferry.pc" "${generated}/ferry-qmckl.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES "${generated}/FerryConfig.cmake" "${generated}/FerryConfigVersion.cmake"
              "${CMAKE_CURRENT_LIST_DIR}/FerryTargets.cmake" "${CMAKE_CURRENT_LIST_DIR}/FerryKernels.cmake"
        DESTINATION "${package_dir}")
