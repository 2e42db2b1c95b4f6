# Only HIP's headers are needed: the runtime, like the CUDA driver, is loaded when a launch asks.
find_path(HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS /opt/rocm/include REQUIRED)
add_library(HipHeaders INTERFACE)
target_include_directories(HipHeaders SYSTEM INTERFACE ${HIP_INCLUDE_DIR})
target_compile_definitions(HipHeaders INTERFACE __HIP_PLATFORM_AMD__)

tilecheck_library(TilecheckGpu USES TilecheckCompiledKernel)
target_link_libraries(TilecheckGpu PRIVATE HipHeaders)
