tilecheck_library(TilecheckSupport SOURCES File.cpp Json.cpp Text.cpp USES LLVMSupportStatic)
