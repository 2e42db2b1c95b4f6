find_package(Boost 1.74 REQUIRED CONFIG)

tilecheck_library(TilecheckInterp
  FOLDERS arguments engine explain fast mathlib memory onchip ops ops/combine ops/dot ops/onchip
          parallel plan range sample tile
  USES TilecheckCase TilecheckPtx TilecheckModule)
target_link_libraries(TilecheckInterp PRIVATE Boost::headers Threads::Threads)

file(GLOB fast_paths fast/*.cpp)
tilecheck_vectorise(${fast_paths} explain/NonFinite.cpp ops/Conversion.cpp ops/Elementwise.cpp
  ops/Float.cpp ops/Integer.cpp ops/Select.cpp ops/dot/Dot.cpp ops/dot/MatrixProduct.cpp
  tile/Affine.cpp tile/Packing.cpp tile/Rearrange.cpp tile/Tile.cpp mathlib/FloatKernels.cpp)

# Part of the same library, but compiled apart: only these files of it include MLIR.
file(GLOB_RECURSE lowering CONFIGURE_DEPENDS lower/*.cpp)
add_library(TilecheckLower OBJECT ${lowering})
target_link_libraries(TilecheckLower PRIVATE TilecheckCase TilecheckPtx TilecheckModule)
target_precompile_headers(TilecheckLower REUSE_FROM MlirHeaders)
target_sources(TilecheckInterp PRIVATE $<TARGET_OBJECTS:TilecheckLower>)
