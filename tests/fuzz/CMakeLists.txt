# Without libFuzzer the target is only compiled, so that it is linted and keeps up with the readers.
if(TILECHECK_FUZZ)
  add_executable(FuzzReaders Mutator.cpp Readers.cpp)
  target_link_options(FuzzReaders PRIVATE -fsanitize=fuzzer)
  foreach(library TilecheckModule TilecheckLower)
    target_precompile_headers(${library} PRIVATE
      <mlir/Dialect/Arith/IR/Arith.h> <mlir/Dialect/SCF/IR/SCF.h> <mlir/IR/BuiltinOps.h>
      <mlir/IR/DialectImplementation.h> <mlir/Interfaces/FunctionInterfaces.h>)
  endforeach()
else()
  add_library(FuzzReaders OBJECT Mutator.cpp Readers.cpp)
endif()
target_link_libraries(FuzzReaders PRIVATE TilecheckInterp TilecheckPaste)
