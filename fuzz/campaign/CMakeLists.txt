tilecheck_library(TilecheckCampaign COLD USES TilecheckGenerate TilecheckReduce)
target_compile_definitions(TilecheckCampaign PRIVATE TILECHECK_VERSION="${PROJECT_VERSION}")
