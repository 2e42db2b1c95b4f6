tilecheck_unit_test(FastPathTests SOURCES AffineTest.cpp Kernels.cpp FastPathTest.cpp USES TilecheckGenerate)
target_compile_definitions(FastPathTests PRIVATE CORPUS="${PROJECT_SOURCE_DIR}/corpus")
