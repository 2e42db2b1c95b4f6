tilecheck_library(TilecheckOracle
  SOURCES Comparison.cpp GpuExecutor.cpp Judge.cpp OpenCase.cpp RecordedExecutor.cpp Subject.cpp Verdict.cpp
          Wording.cpp
  USES TilecheckInterp TilecheckCompiler)
