tilecheck_unit_test(CheckTests SOURCES CheckTest.cpp USES TilecheckCheck)
add_dependencies(CheckTests MockCuda)
target_compile_definitions(CheckTests PRIVATE MOCK_CUDA="$<TARGET_FILE:MockCuda>")
