tilecheck_library(TilecheckIR
  SOURCES
    Module.cpp
    Prescan.cpp
    Print.cpp
    Release.cpp
    Source.cpp
    dialect/Types.cpp
    dialect/Verify.cpp
  USES TilecheckSupport MLIRStatic)

add_subdirectory(dialect)
