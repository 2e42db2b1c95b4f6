foreach(vendor Cuda Hip Hip5)
  add_library(Mock${vendor} MODULE Mock${vendor}.cpp)
  target_include_directories(Mock${vendor} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(Mock${vendor} PRIVATE GpuHeaders)
  target_compile_options(Mock${vendor} PRIVATE -fvisibility=default)
endforeach()
target_link_libraries(MockHip PRIVATE TilecheckAmdgcn)
target_link_options(MockHip PRIVATE LINKER:--exclude-libs,ALL)

tilecheck_unit_test(CompilerTests SOURCES GpuTest.cpp WorkerTest.cpp USES TilecheckTriton TilecheckGpu)
add_dependencies(CompilerTests MockCuda MockHip MockHip5)
target_compile_definitions(CompilerTests PRIVATE
  MOCK_CUDA="$<TARGET_FILE:MockCuda>" MOCK_HIP="$<TARGET_FILE:MockHip>")
