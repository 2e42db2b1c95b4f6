tilecheck_unit_test(EmulatorTests
  SOURCES HardwareTest.cpp Harness.cpp
  USES TilecheckEmulator)
target_compile_definitions(EmulatorTests PRIVATE TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
