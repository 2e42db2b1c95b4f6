tilecheck_library(TilecheckCase
  SOURCES Bind.cpp Bytes.cpp CaseReader.cpp CaseWriter.cpp FloatFormat.cpp HalfFloats.cpp
          InlineBuffer.cpp Npy.cpp Number.cpp Override.cpp Safetensors.cpp
  USES TilecheckSupport)

tilecheck_vectorise(FloatFormat.cpp)
