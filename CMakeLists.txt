cmake_minimum_required(VERSION 3.22)
project(tilecheck VERSION 0.1.0 LANGUAGES C CXX)

option(TILECHECK_TESTS "Build the tests" ON)
option(TILECHECK_SANITIZE "Build with TILECHECK_SANITIZERS" OFF)
set(TILECHECK_SANITIZERS address,undefined CACHE STRING "The value of -fsanitize")
option(TILECHECK_FUZZ "Build the libFuzzer target, with Clang" OFF)
option(TILECHECK_MODULE "Build the Python package" OFF)

if(SKBUILD)
  include(cmake/Wheel.cmake)
  if(TILECHECK_BUILT)
    return()
  endif()
endif()

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Precompiled.cmake)
include(cmake/Targets.cmake)

foreach(folder
    support case
    ir/text ir/dialect ir/upgrade ir/downgrade ir/module ir/paste
    emulator/core emulator/ptx/lanes emulator/ptx emulator/amdgcn
    interp/plan interp/range interp/tile interp/bounds interp/mathlib interp/lower interp/memory
    interp/onchip interp/engine interp/explain interp/arguments interp/ops interp/fast interp/sample
    interp/parallel interp interp/debug interp/provenance interp/accuracy interp/synthesize
    compiler/kernel compiler/triton compiler/gpu
    oracle/verdict oracle/reference oracle/check
    fuzz/reduce fuzz/generate fuzz/mutate fuzz/campaign fuzz/report fuzz/replay
    tools)
  add_subdirectory(${folder})
endforeach()

# Python could load a sanitized module only with the sanitizer's runtime preloaded.
if(TILECHECK_MODULE AND NOT TILECHECK_SANITIZE)
  add_subdirectory(python)
endif()
if(TILECHECK_TESTS OR TILECHECK_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
if(TILECHECK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
