tilecheck_library(TilecheckTile USES TilecheckRange)
tilecheck_vectorise(Affine.cpp Packing.cpp Rearrange.cpp Tile.cpp)
