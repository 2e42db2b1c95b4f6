# The libraries that tilecheck builds on.

find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "tilecheck needs MLIR 22, but ${MLIR_DIR} has ${LLVM_PACKAGE_VERSION}. "
                      "Run `make setup`, or set MLIR_DIR.")
endif()
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(Threads REQUIRED)

# LLVM's own CMake targets pull in libLLVM.so. The archives keep the binary self-contained.
add_library(LLVMSupportStatic INTERFACE)
target_include_directories(LLVMSupportStatic SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(LLVMSupportStatic INTERFACE
  ${LLVM_LIBRARY_DIR}/libLLVMSupport.a ${LLVM_LIBRARY_DIR}/libLLVMDemangle.a
  Threads::Threads ${CMAKE_DL_LIBS})
