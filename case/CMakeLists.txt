tilecheck_library(TilecheckCase SOURCES FloatFormat.cpp USES TilecheckSupport)

# Below -O3, GCC does not vectorise loops of unknown length.
set_source_files_properties(FloatFormat.cpp PROPERTIES COMPILE_OPTIONS -O3)
