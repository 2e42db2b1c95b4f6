# Part of TilecheckInterp, but compiled apart: only these files of it include MLIR.
add_library(TilecheckLower OBJECT
  Amd.cpp
  BlockOrder.cpp
  Builder.cpp
  Control.cpp
  Descriptors.cpp
  Elementwise.cpp
  Lower.cpp
  Lowering.cpp
  Memory.cpp
  Outliner.cpp
  Sites.cpp
  Tiles.cpp
  Upcast.cpp
  Window.cpp
  chip/Barriers.cpp
  chip/Buffers.cpp
  chip/Channels.cpp
  chip/Copies.cpp
  chip/Partitions.cpp
  chip/Products.cpp
  chip/Tma.cpp)
target_link_libraries(TilecheckLower PRIVATE TilecheckCase TilecheckPtx TilecheckIR)
target_precompile_headers(TilecheckLower REUSE_FROM MlirHeaders)
target_sources(TilecheckInterp PRIVATE $<TARGET_OBJECTS:TilecheckLower>)
