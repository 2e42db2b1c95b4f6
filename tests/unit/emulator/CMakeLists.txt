tilecheck_unit_test(EmulatorTests
  SOURCES BlackwellTest.cpp ClusterTest.cpp CoreTest.cpp FaultTest.cpp FenceTest.cpp
          FragmentProductTest.cpp GlobalRaceTest.cpp HardwareTest.cpp Harness.cpp ProgramTest.cpp
          RowCodeTest.cpp ShortcutTest.cpp TensorCoreTest.cpp TensorMemoryTest.cpp
  USES TilecheckPtx)
target_compile_definitions(EmulatorTests PRIVATE TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
