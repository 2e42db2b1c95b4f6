tilecheck_library(TilecheckReplay
  SOURCES
    CaseTree.cpp
    Expectation.cpp
    Replay.cpp
    Table.cpp
  USES TilecheckOracle)
target_compile_options(TilecheckReplay PRIVATE -O1)
