tilecheck_library(TilecheckMemory USES TilecheckTile)
tilecheck_vectorise(Containment.cpp Footprint.cpp QuietAccess.cpp ShadowAccess.cpp Totals.cpp)
