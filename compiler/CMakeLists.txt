set(TILECHECK_SETUP_PYTHON "" CACHE FILEPATH "The Python with Triton that set-up makes")

# Each module comes after those that it imports.
set(WORKER_MODULES "")
foreach(module protocol options launch tracing stack compilation server)
  file(READ worker/${module}.py source)
  string(APPEND WORKER_MODULES "{\"${module}\", R\"python(${source})python\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS worker/${module}.py)
endforeach()
configure_file(WorkerSource.cpp.in WorkerSource.cpp @ONLY)

# Only HIP's headers are needed: the runtime, like the CUDA driver, is loaded when a launch asks.
find_path(HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS /opt/rocm/include REQUIRED)
add_library(HipHeaders INTERFACE)
target_include_directories(HipHeaders SYSTEM INTERFACE ${HIP_INCLUDE_DIR})
target_compile_definitions(HipHeaders INTERFACE __HIP_PLATFORM_AMD__)

tilecheck_library(TilecheckCompiler
  SOURCES ChildProcess.cpp CompiledKernel.cpp CudaDriver.cpp Diagnosis.cpp Driver.cpp Gpu.cpp
          GuardedMemory.cpp HipDriver.cpp LaunchRequest.cpp LaunchServer.cpp Parameters.cpp
          Target.cpp Worker.cpp
          ${CMAKE_CURRENT_BINARY_DIR}/WorkerSource.cpp
  USES TilecheckCase)
target_link_libraries(TilecheckCompiler PRIVATE HipHeaders)
