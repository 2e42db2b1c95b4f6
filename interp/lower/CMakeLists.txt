target_sources(TilecheckInterp PRIVATE
  Builder.cpp
  Control.cpp
  Elementwise.cpp
  Lower.cpp
  Lowering.cpp
  Memory.cpp
  Sites.cpp
  Tiles.cpp
  Window.cpp)
