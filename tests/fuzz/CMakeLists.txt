# Without libFuzzer the target is only compiled, so that it is linted and keeps up with the readers.
if(TILECHECK_FUZZ)
  add_executable(FuzzReaders Readers.cpp)
  target_link_options(FuzzReaders PRIVATE -fsanitize=fuzzer)
else()
  add_library(FuzzReaders OBJECT Readers.cpp)
endif()
target_link_libraries(FuzzReaders PRIVATE TilecheckInterp TilecheckPaste)
