find_package(Boost 1.74 REQUIRED CONFIG)

tilecheck_library(TilecheckMathlib USES TilecheckRange TilecheckPtxLanes)
tilecheck_vectorise(FloatKernels.cpp)
target_link_libraries(TilecheckMathlib PRIVATE Boost::headers)
