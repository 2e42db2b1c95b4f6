tilecheck_library(TilecheckDebug
  SOURCES
    Array.cpp
    ArrayText.cpp
    Breakpoints.cpp
    Commands.cpp
    Copies.cpp
    Debugger.cpp
    Inspector.cpp
    Listing.cpp
    NpyWriter.cpp
    Sources.cpp
    Statement.cpp
    Trace.cpp
    Variables.cpp
  USES TilecheckInterp)
