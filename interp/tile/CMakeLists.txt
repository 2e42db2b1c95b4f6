tilecheck_library(TilecheckTile USES TilecheckRange)
tilecheck_vectorise(Affine.cpp Packing.cpp Planes.cpp Rearrange.cpp Tile.cpp)
