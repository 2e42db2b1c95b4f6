target_sources(TilecheckInterp PRIVATE
  Builder.cpp
  Control.cpp
  Descriptors.cpp
  Elementwise.cpp
  Lower.cpp
  Lowering.cpp
  Memory.cpp
  Sites.cpp
  Tiles.cpp
  Window.cpp
  chip/Barriers.cpp
  chip/Buffers.cpp
  chip/Channels.cpp
  chip/Copies.cpp
  chip/Partitions.cpp
  chip/Products.cpp
  chip/Tma.cpp)
