set(TILECHECK_SETUP_PYTHON "" CACHE FILEPATH "The Python with Triton that set-up makes")

# Each module comes after those that it imports.
set(WORKER_MODULES "")
foreach(module protocol options launch tracing stack compilation server)
  file(READ worker/${module}.py source)
  string(APPEND WORKER_MODULES "{\"${module}\", R\"python(${source})python\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS worker/${module}.py)
endforeach()
configure_file(WorkerSource.cpp.in WorkerSource.cpp @ONLY)

tilecheck_library(TilecheckTriton SOURCES ${CMAKE_CURRENT_BINARY_DIR}/WorkerSource.cpp
  USES TilecheckCompiledKernel)
