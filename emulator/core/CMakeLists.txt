tilecheck_library(TilecheckEmulator USES TilecheckCase)
tilecheck_vectorise(LaneOrder.cpp Places.cpp RangeMap.cpp Step.cpp)
