find_library(MPFR mpfr REQUIRED)

tilecheck_unit_test(LibraryTests
  SOURCES AssemblyTest.cpp FunctionTest.cpp HardwareTest.cpp Harness.cpp PropertyTest.cpp
  USES TilecheckInterp ${MPFR})
target_compile_definitions(LibraryTests PRIVATE HARDWARE_SAMPLE="${CMAKE_CURRENT_SOURCE_DIR}/hardware")
