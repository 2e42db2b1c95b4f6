tilecheck_library(TilecheckSupport SOURCES Text.cpp USES LLVMSupportStatic)
