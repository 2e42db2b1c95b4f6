# The driver of tests/lit/rewrites.
add_executable(try-rewrite TryRewrite.cpp)
target_compile_options(try-rewrite PRIVATE -O1)
target_precompile_headers(try-rewrite REUSE_FROM CommonHeaders)
target_link_libraries(try-rewrite PRIVATE TilecheckReduce)
set_target_properties(try-rewrite PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
