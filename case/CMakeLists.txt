tilecheck_library(TilecheckCase
  SOURCES Bind.cpp Bytes.cpp CaseReader.cpp CaseWriter.cpp FloatFormat.cpp InlineBuffer.cpp Npy.cpp
          Number.cpp Override.cpp Safetensors.cpp
  USES TilecheckSupport)

# Below -O3, GCC does not vectorise loops of unknown length.
set_source_files_properties(FloatFormat.cpp PROPERTIES COMPILE_OPTIONS -O3)
