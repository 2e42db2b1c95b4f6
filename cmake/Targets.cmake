# Helpers that declare the project's libraries and unit tests.

# tilecheck_library(NAME [MLIR] [COLD] [FOLDERS subfolders...] USES libraries...)
# The library of this folder's files and those of FOLDERS. MLIR says that most of them include it.
# COLD says that little time is spent in them, so that they are better compiled quickly.
function(tilecheck_library name)
  cmake_parse_arguments(ARG "MLIR;COLD" "" "FOLDERS;USES" ${ARGN})
  list(TRANSFORM ARG_FOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${ARG_FOLDERS})
  add_library(${name} STATIC ${sources})
  if(ARG_MLIR)
    target_precompile_headers(${name} REUSE_FROM MlirHeaders)
  else()
    target_precompile_headers(${name} REUSE_FROM CommonHeaders)
  endif()
  if(ARG_COLD)
    target_compile_options(${name} PRIVATE -O1)
  endif()
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  # A library can use only those that are declared before it, so the links have no cycle.
  foreach(used ${ARG_USES})
    if(NOT TARGET ${used})
      message(FATAL_ERROR "${name} uses ${used}, which is not below it")
    endif()
  endforeach()
  target_link_libraries(${name} PUBLIC ${ARG_USES})
  # tests/lit/layers.py holds the includes and docs/architecture.md against this list.
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  file(APPEND ${PROJECT_BINARY_DIR}/libraries.txt "${name};${folder};${ARG_USES}\n")
endfunction()
file(WRITE ${PROJECT_BINARY_DIR}/libraries.txt "")

# tilecheck_embed(LIBRARY files...)
# Gives LIBRARY the header <Embedded.h>, where `embedded::NAME` is the text of each file. NAME is the
# file's name with `_` for the dot, and `embedded::all` has each name and text, in this order.
function(tilecheck_embed library)
  foreach(path ${ARGN})
    file(READ ${path} text)
    cmake_path(GET path FILENAME file)
    string(MAKE_C_IDENTIFIER ${file} name)
    string(APPEND texts "constexpr std::string_view ${name} = R\"embedded(${text})embedded\";\n")
    string(APPEND all "{\"${file}\", ${name}}, ")
  endforeach()
  file(CONFIGURE OUTPUT Embedded.h @ONLY CONTENT "#include <string_view>\n#include <utility>
namespace embedded {\n@texts@constexpr std::pair<const char *, std::string_view> all[]{@all@};\n}\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  target_include_directories(${library} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# tilecheck_vectorise(files...)
# GCC vectorises loops of unknown length only at -O3, and their choices only if floats cannot trap.
function(tilecheck_vectorise)
  if(NOT TILECHECK_SANITIZE)
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
  endif()
endfunction()

# tilecheck_unit_test(NAME SOURCES files... USES libraries...)
# A test links only the layer that it tests, so a use of a higher layer fails to link.
function(tilecheck_unit_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_compile_options(${name} PRIVATE -O1)
  target_precompile_headers(${name} REUSE_FROM CommonHeaders)
  target_link_libraries(${name} PRIVATE ${ARG_USES} GTest::gmock GTest::gtest_main rapidcheck)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()
