tilecheck_library(TilecheckPtx
  SOURCES
    Decoder.cpp
    Execute.cpp
    FloatOperations.cpp
    Form.cpp
    IntegerOperations.cpp
    Reader.cpp
  USES TilecheckCase TilecheckSupport)
