# Helpers that declare the project's libraries and unit tests.

# tilecheck_library(NAME [MLIR] SOURCES files... USES libraries...)
# MLIR says that most of the files include it.
function(tilecheck_library name)
  cmake_parse_arguments(ARG MLIR "" "SOURCES;USES" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  if(ARG_MLIR)
    target_precompile_headers(${name} REUSE_FROM MlirHeaders)
  else()
    target_precompile_headers(${name} REUSE_FROM CommonHeaders)
  endif()
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARG_USES})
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
