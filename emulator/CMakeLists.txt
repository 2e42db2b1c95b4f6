tilecheck_library(TilecheckEmulator
  SOURCES
    Block.cpp
    Emulator.cpp
    Fusion.cpp
    GlobalMemory.cpp
    Loader.cpp
    Module.cpp
    SharedMemory.cpp
    Step.cpp
    Symbols.cpp
    Syntax.cpp
    TensorCore.cpp
    instructions/Atomics.cpp
    instructions/Barriers.cpp
    instructions/Copies.cpp
    instructions/Exchange.cpp
    instructions/Instructions.cpp
    instructions/Memory.cpp
    instructions/Products.cpp
    instructions/TensorCopies.cpp
  USES TilecheckPtx)
# Its loops have no fixed length, and -O2 vectorises none of those. GCC 12 crashes on it at -O3
# with the sanitizers.
if(NOT TILECHECK_SANITIZE)
  set_source_files_properties(TensorCore.cpp PROPERTIES COMPILE_OPTIONS -O3)
endif()
