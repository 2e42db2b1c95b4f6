tilecheck_unit_test(MutateTests SOURCES MutateTest.cpp USES TilecheckMutate)
target_compile_definitions(MutateTests PRIVATE PROJECT_FOLDER="${PROJECT_SOURCE_DIR}")
