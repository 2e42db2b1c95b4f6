foreach(part common crash wrong)
  file(READ repro/${part}.py REPRO_${part})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS repro/${part}.py)
endforeach()
configure_file(ReproParts.cpp.in ReproParts.cpp @ONLY)

tilecheck_library(TilecheckReduce MLIR
  SOURCES
    CommandProbe.cpp
    Draft.cpp
    Finding.cpp
    Liveness.cpp
    Measure.cpp
    Output.cpp
    Probe.cpp
    Reduce.cpp
    Reducible.cpp
    Report.cpp
    Repro.cpp
    Search.cpp
    Tester.cpp
    rewrites/Delete.cpp
    rewrites/Launch.cpp
    rewrites/Leaves.cpp
    rewrites/Regions.cpp
    rewrites/Reuse.cpp
    rewrites/Ties.cpp
    rewrites/Types.cpp
    rewrites/Values.cpp
    ${CMAKE_CURRENT_BINARY_DIR}/ReproParts.cpp
  USES TilecheckOracle)
target_compile_definitions(TilecheckReduce PRIVATE TILECHECK_VERSION="${PROJECT_VERSION}")
# A reduction spends its time in Triton.
target_compile_options(TilecheckReduce PRIVATE -O1)
