tilecheck_library(TilecheckMutate MLIR COLD FOLDERS rules USES TilecheckGenerate TilecheckReduce)
