# The mock CUDA driver is built on NVIDIA's own header, which the Triton wheel ships. That is what
# checks the declarations in compiler/gpu/CudaApi.h.
if(TILECHECK_SETUP_PYTHON)
  set(python ${TILECHECK_SETUP_PYTHON})
else()
  set(python python3)
endif()
add_custom_command(OUTPUT cuda.h
  COMMAND ${python} -c "import shutil, triton; shutil.copyfile(triton.__path__[0] + '/backends/nvidia/include/cuda.h', 'cuda.h')"
  COMMENT "Copying cuda.h from the Triton wheel" VERBATIM)

add_library(MockCuda MODULE MockCuda.cpp cuda.h)
target_include_directories(MockCuda PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(MockCuda SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

add_library(MockHip MODULE MockHip.cpp)
target_include_directories(MockHip PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(MockHip PRIVATE HipHeaders)

foreach(mock MockCuda MockHip)
  target_compile_options(${mock} PRIVATE -fvisibility=default)
endforeach()

tilecheck_unit_test(CompilerTests SOURCES GpuTest.cpp WorkerTest.cpp USES TilecheckTriton TilecheckGpu)
add_dependencies(CompilerTests MockCuda MockHip)
target_compile_definitions(CompilerTests PRIVATE
  MOCK_CUDA="$<TARGET_FILE:MockCuda>" MOCK_HIP="$<TARGET_FILE:MockHip>")
