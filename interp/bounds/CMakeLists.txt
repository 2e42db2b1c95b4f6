tilecheck_library(TilecheckBounds USES TilecheckTile)
tilecheck_vectorise(Merging.cpp)
