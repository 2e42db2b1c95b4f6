add_library(TilecheckPtx INTERFACE)
