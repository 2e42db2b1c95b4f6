tilecheck_library(TilecheckMemory USES TilecheckTile)
tilecheck_vectorise(Containment.cpp Footprint.cpp QuietAccess.cpp ShadowAccess.cpp Totals.cpp)
# A call of the library takes longer than the few vectors of a block.
set_property(SOURCE Totals.cpp APPEND PROPERTY COMPILE_OPTIONS
             $<$<CXX_COMPILER_ID:GNU>:-fno-tree-loop-distribute-patterns>)
