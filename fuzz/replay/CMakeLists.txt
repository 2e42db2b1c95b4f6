tilecheck_library(TilecheckReplay
  SOURCES
    CaseTree.cpp
  USES TilecheckOracle)
target_compile_options(TilecheckReplay PRIVATE -O1)
