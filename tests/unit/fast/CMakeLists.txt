tilecheck_unit_test(FastPathTests SOURCES Kernels.cpp FastPathTest.cpp USES TilecheckGenerate)
target_compile_definitions(FastPathTests PRIVATE CORPUS="${PROJECT_SOURCE_DIR}/corpus")
