tilecheck_library(TilecheckPtx
  SOURCES
    Branches.cpp
    Composite.cpp
    Decoder.cpp
    Execute.cpp
    FloatOperations.cpp
    Form.cpp
    IntegerOperations.cpp
    Reader.cpp
  USES TilecheckCase TilecheckSupport)
