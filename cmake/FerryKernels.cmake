# Compiles kernels at build time, so that the program needs no compiler where it runs.

cmake_policy(VERSION 3.22)

# ferry_add_kernels(<target> SOURCE <file> SYMBOL <name> TARGETS <cpu|sm_80|gfx90a|...>...
#                   [LANGUAGE <C|Fortran>] [INCLUDE_DIRECTORIES <folder>...] [DEFINES <name[=value]>...] [DEPENDS <file>...])
#
# Embeds the kernels in <target> as `const unsigned char <name>[]` and `const size_t <name>_size`, for
# ferry_kernel_create_from_memory. In Fortran they are the function <name>() of the module <name>_module. LANGUAGE is
# C, unless the project has Fortran and no C.
function(ferry_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SOURCE;SYMBOL;LANGUAGE" "TARGETS;DEPENDS;INCLUDE_DIRECTORIES;DEFINES")
  _ferry_require(ferry_add_kernels SOURCE SYMBOL TARGETS)
  if(NOT DEFINED arg_LANGUAGE)
    set(arg_LANGUAGE C)
    if(CMAKE_Fortran_COMPILER_LOADED AND NOT CMAKE_C_COMPILER_LOADED)
      set(arg_LANGUAGE Fortran)
    endif()
  endif()
  if(NOT arg_LANGUAGE MATCHES "^(C|Fortran)$")
    message(FATAL_ERROR "ferry_add_kernels has LANGUAGE ${arg_LANGUAGE}. It must be C or Fortran.")
  elseif(NOT CMAKE_${arg_LANGUAGE}_COMPILER_LOADED)
    message(FATAL_ERROR "ferry_add_kernels writes a ${arg_LANGUAGE} file. Add ${arg_LANGUAGE} to the LANGUAGES of your project().")
  endif()
  set(output "${CMAKE_CURRENT_BINARY_DIR}/ferry_kernels/${target}/${arg_SYMBOL}")
  if(arg_LANGUAGE MATCHES "^C$")
    string(APPEND output .c)
    _ferry_compile("${output}" --embed "${arg_SYMBOL}")
  else()
    string(APPEND output .f90)
    _ferry_compile("${output}" --embed "${arg_SYMBOL}" --fortran)
  endif()
  # The kernels need a target of their own, since <target> may belong to another folder.
  add_custom_target(${target}_${arg_SYMBOL}_kernels DEPENDS "${output}")
  add_dependencies(${target} ${target}_${arg_SYMBOL}_kernels)
  target_sources(${target} PRIVATE "${output}")
  set_source_files_properties("${output}" TARGET_DIRECTORY ${target} PROPERTIES GENERATED ON)
endfunction()

# ferry_add_kernel_file(<name> SOURCE <file> OUTPUT <file> TARGETS <target>...
#                       [INCLUDE_DIRECTORIES <folder>...] [DEFINES <name[=value]>...] [DEPENDS <file>...])
#
# Adds the target <name>, which writes OUTPUT, in the current build folder, for ferry_kernel_create_from_file.
function(ferry_add_kernel_file name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SOURCE;OUTPUT" "TARGETS;DEPENDS;INCLUDE_DIRECTORIES;DEFINES")
  _ferry_require(ferry_add_kernel_file SOURCE OUTPUT TARGETS)
  cmake_path(ABSOLUTE_PATH arg_OUTPUT BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  _ferry_compile("${arg_OUTPUT}")
  add_custom_target(${name} ALL DEPENDS "${arg_OUTPUT}")
endfunction()

# These two functions read the caller's arg_* variables.
function(_ferry_require caller)
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${caller} does not take '${arg_UNPARSED_ARGUMENTS}'")
  endif()
  foreach(keyword IN LISTS ARGN)
    if(NOT DEFINED arg_${keyword})
      message(FATAL_ERROR "${caller} needs ${keyword}")
    endif()
  endforeach()
endfunction()

function(_ferry_compile output)
  cmake_path(ABSOLUTE_PATH arg_SOURCE)
  cmake_path(GET arg_SOURCE FILENAME name)
  cmake_path(GET output PARENT_PATH folder)
  list(JOIN arg_TARGETS "," targets)
  set(options "")
  foreach(included IN LISTS arg_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH included)
    list(APPEND options -I "${included}")
  endforeach()
  list(TRANSFORM arg_DEFINES PREPEND -D)
  add_custom_command(OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
    COMMAND Ferry::program compile "${arg_SOURCE}" --target "${targets}" -o "${output}" ${ARGN}
            ${options} ${arg_DEFINES} --depfile "${output}.d"
    DEPFILE "${output}.d"
    DEPENDS "${arg_SOURCE}" ${arg_DEPENDS} Ferry::program "$<TARGET_FILE:Ferry::program>"
    COMMENT "Compiling the kernels of ${name} for ${targets}"
    VERBATIM)
endfunction()
