tilecheck_library(TilecheckOracle
  SOURCES
    Comparison.cpp
    Compiler.cpp
    GpuExecutor.cpp
    Judge.cpp
    OpenCase.cpp
    PassesExecutor.cpp
    Readiness.cpp
    RecordedExecutor.cpp
    Reference.cpp
    SamePlan.cpp
    Stages.cpp
    Subject.cpp
    Variant.cpp
    Verdict.cpp
    Wording.cpp
  USES TilecheckInputs TilecheckCompiler TilecheckPaste)
