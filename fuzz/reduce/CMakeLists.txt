foreach(part common crash wrong)
  file(READ repro/${part}.py REPRO_${part})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS repro/${part}.py)
endforeach()
configure_file(ReproParts.cpp.in ReproParts.cpp @ONLY)

tilecheck_library(TilecheckReduce MLIR COLD FOLDERS rewrites
  SOURCES ${CMAKE_CURRENT_BINARY_DIR}/ReproParts.cpp USES TilecheckCheck)
target_compile_definitions(TilecheckReduce PRIVATE TILECHECK_VERSION="${PROJECT_VERSION}")
