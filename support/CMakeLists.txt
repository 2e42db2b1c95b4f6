tilecheck_library(TilecheckSupport SOURCES File.cpp Json.cpp Text.cpp Vectors.cpp
  USES LLVMSupportStatic)
