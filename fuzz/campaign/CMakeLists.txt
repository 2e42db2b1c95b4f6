tilecheck_library(TilecheckCampaign
  SOURCES
    Begin.cpp
    Campaign.cpp
    Examiner.cpp
    Fingerprint.cpp
    Folder.cpp
    Job.cpp
    Ledger.cpp
    Record.cpp
    Settings.cpp
    Summary.cpp
    Suppressions.cpp
  USES TilecheckMutate TilecheckReduce)
target_compile_definitions(TilecheckCampaign PRIVATE TILECHECK_VERSION="${PROJECT_VERSION}")
# A campaign spends its time in Triton and in the interpreter.
target_compile_options(TilecheckCampaign PRIVATE -O1)
