tilecheck_library(TilecheckReduce MLIR COLD FOLDERS rewrites USES TilecheckCheck)
tilecheck_embed(TilecheckReduce repro/common.py repro/crash.py repro/wrong.py)
target_compile_definitions(TilecheckReduce PRIVATE TILECHECK_VERSION="${PROJECT_VERSION}")
