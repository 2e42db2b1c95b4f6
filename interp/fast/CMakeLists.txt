tilecheck_library(TilecheckFast USES TilecheckOps)
file(GLOB fast_paths *.cpp)
tilecheck_vectorise(${fast_paths})
