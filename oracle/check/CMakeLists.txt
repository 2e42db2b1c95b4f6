tilecheck_library(TilecheckCheck
  USES TilecheckReference TilecheckGpu TilecheckPtx)
