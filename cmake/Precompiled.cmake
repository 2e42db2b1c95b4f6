# Precompiled headers, which spare each file the parsing of the standard library, LLVM and MLIR.

set(common_headers
  <algorithm> <array> <bit> <chrono> <cmath> <filesystem> <functional> <map> <memory> <numeric>
  <optional> <set> <span> <sstream> <string> <unordered_map> <variant> <vector>
  <llvm/ADT/STLExtras.h> <llvm/ADT/StringExtras.h> <llvm/Support/JSON.h>)
set(mlir_headers
  <mlir/Bytecode/BytecodeOpInterface.h> <mlir/Dialect/Arith/IR/Arith.h> <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/IR/Builders.h> <mlir/IR/BuiltinOps.h> <mlir/IR/OpImplementation.h>
  <mlir/Interfaces/FunctionInterfaces.h>)

# ccache keeps what is built from a precompiled header only on these terms, and only for GCC.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
elseif(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_INODECACHE=1
                                  ${CCACHE})
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fpch-preprocess>)
endif()

file(CONFIGURE OUTPUT Empty.cpp CONTENT "")
function(tilecheck_precompile name)
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/Empty.cpp)
  target_include_directories(${name} SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
  target_precompile_headers(${name} PRIVATE ${ARGN})
endfunction()

tilecheck_precompile(CommonHeaders ${common_headers})
tilecheck_precompile(MlirHeaders ${common_headers} ${mlir_headers})
