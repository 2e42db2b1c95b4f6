tilecheck_library(TilecheckSample USES TilecheckEngine)
tilecheck_vectorise(Drift.cpp)
