tilecheck_library(TilecheckInterp
  SOURCES
    range/Interval.cpp
    range/Legal.cpp
  USES TilecheckSupport TilecheckCase TilecheckPtx TilecheckIR)

add_subdirectory(library)
add_subdirectory(lower)
