tilecheck_library(TilecheckMutate MLIR
  SOURCES
    Edit.cpp
    Mutant.cpp
    Mutate.cpp
    Trial.cpp
    rules/Compilation.cpp
    rules/Control.cpp
    rules/Epilogues.cpp
    rules/Operands.cpp
    rules/RoundTrips.cpp
    rules/Siblings.cpp
  USES TilecheckGenerate TilecheckReduce TilecheckReplay)
# The time goes to the interpreter.
target_compile_options(TilecheckMutate PRIVATE -O1)
