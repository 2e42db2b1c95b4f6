tilecheck_library(TilecheckGenerate
  SOURCES
    Addresses.cpp
    Draft.cpp
    Facts.cpp
    Generate.cpp
    Growth.cpp
    Indices.cpp
    Inputs.cpp
    Layouts.cpp
    Memory.cpp
    Operands.cpp
    Ops.cpp
    Profile.cpp
    Regions.cpp
    Trial.cpp
    Value.cpp
    Weights.cpp
    Windows.cpp
    rules/Arithmetic.cpp
    rules/Atomics.cpp
    rules/Checks.cpp
    rules/Combiners.cpp
    rules/Control.cpp
    rules/Conversions.cpp
    rules/Descriptors.cpp
    rules/Dots.cpp
    rules/Functions.cpp
    rules/Pointers.cpp
    rules/Reductions.cpp
    rules/Shapes.cpp
    rules/Updates.cpp
  USES TilecheckOracle)
# Writing a program costs little beside running it.
target_compile_options(TilecheckGenerate PRIVATE -O1)
