tilecheck_unit_test(ReplayTests SOURCES ReplayTest.cpp USES TilecheckReplay)
add_dependencies(ReplayTests MockCuda)
target_compile_definitions(ReplayTests PRIVATE MOCK_CUDA="$<TARGET_FILE:MockCuda>")
