tilecheck_library(TilecheckCampaign
  SOURCES
    Record.cpp
  USES TilecheckMutate TilecheckReduce)
target_compile_definitions(TilecheckCampaign PRIVATE TILECHECK_VERSION="${PROJECT_VERSION}")
# A campaign spends its time in Triton and in the interpreter.
target_compile_options(TilecheckCampaign PRIVATE -O1)
