# The libraries that tilecheck builds on.

find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "tilecheck needs MLIR 22, but ${MLIR_DIR} has ${LLVM_PACKAGE_VERSION}. "
                      "Run `make setup`, or set MLIR_DIR.")
endif()
find_package(Threads REQUIRED)
find_package(Eigen3 REQUIRED CONFIG)

# Debian and conda-forge have Highway only as a shared library, so just its headers are used.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
add_library(HighwayHeaders INTERFACE)
target_include_directories(HighwayHeaders SYSTEM INTERFACE ${HIGHWAY_INCLUDE_DIR})

# Only the headers of CUDA and HIP are needed: their libraries are loaded when a launch asks.
# cuda.h comes from NVIDIA's wheel, so that a CUDA Toolkit on this machine changes nothing.
set(CUDA_INCLUDE_DIR "" CACHE PATH "The folder of cuda.h, if not that of NVIDIA's wheel")
if(NOT CUDA_INCLUDE_DIR)
  find_program(cuda_python NO_CACHE
    NAMES ${PROJECT_SOURCE_DIR}/.deps/cuda/bin/python ${Python_EXECUTABLE} python3)
  execute_process(OUTPUT_VARIABLE CUDA_INCLUDE_DIR ERROR_QUIET COMMAND ${cuda_python} -c
    "import nvidia.cuda_runtime as wheel; print(wheel.__path__[0], end='/include')")
endif()
if(EXISTS "${CUDA_INCLUDE_DIR}/cuda.h")
  file(STRINGS ${CUDA_INCLUDE_DIR}/cuda.h cuda_version REGEX "^#define CUDA_VERSION ")
  string(REGEX MATCH "[0-9]+" cuda_version "${cuda_version}")
endif()
if(NOT cuda_version GREATER_EQUAL 12080)
  message(FATAL_ERROR "tilecheck needs cuda.h of CUDA 12.8 or later. Run `make build`, or "
                      "`python3 -m pip install -r tools/setup/cuda.txt`, or set CUDA_INCLUDE_DIR "
                      "to the header's folder (it is \"${CUDA_INCLUDE_DIR}\" now).")
endif()
find_path(HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS /opt/rocm/include REQUIRED)
add_library(GpuHeaders INTERFACE)
target_include_directories(GpuHeaders SYSTEM INTERFACE ${CUDA_INCLUDE_DIR} ${HIP_INCLUDE_DIR})
target_compile_definitions(GpuHeaders INTERFACE __HIP_PLATFORM_AMD__)

# LLVM's own CMake targets pull in libLLVM.so. The archives keep the binary self-contained.
set(llvm_support ${LLVM_LIBRARY_DIR}/libLLVMSupport.a)
set(llvm_demangle ${LLVM_LIBRARY_DIR}/libLLVMDemangle.a)
add_library(LLVMSupportStatic INTERFACE)
target_include_directories(LLVMSupportStatic SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(LLVMSupportStatic INTERFACE
  ${llvm_support} ${llvm_demangle} Threads::Threads ${CMAKE_DL_LIBS})

# The AMDGPU disassembler, and the readers of code objects.
set(llvm_amdgpu AMDGPUDisassembler AMDGPUDesc AMDGPUUtils AMDGPUInfo MCDisassembler MC MCParser
                DebugInfoDWARF DebugInfoDWARFLowLevel Object BinaryFormat CodeGenTypes TargetParser
                Core Remarks BitReader BitstreamReader IRReader AsmParser TextAPI Support Demangle)
list(TRANSFORM llvm_amdgpu REPLACE ".+" "${LLVM_LIBRARY_DIR}/libLLVM\\0.a")
list(JOIN llvm_amdgpu "," llvm_amdgpu)
find_library(ZLIB_ARCHIVE libz.a REQUIRED)
find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)
add_library(LLVMAmdgpuStatic INTERFACE)
target_link_libraries(LLVMAmdgpuStatic INTERFACE
  "-Wl,--start-group,${llvm_amdgpu},--end-group" ${ZLIB_ARCHIVE} ${ZSTD_ARCHIVE} LLVMSupportStatic)

# tilecheck_mlir_archives(NAME libraries...) declares NAME as the archives of these MLIR libraries
# and of all that they use, again without libLLVM.so.
function(tilecheck_mlir_archives name)
  set(pending ${ARGN})
  set(seen "")
  set(archives "")
  while(pending)
    list(POP_FRONT pending library)
    if(NOT library MATCHES "^MLIR" OR library IN_LIST seen)
      continue()
    endif()
    list(APPEND seen ${library})
    get_target_property(archive ${library} LOCATION)
    list(APPEND archives ${archive})
    get_target_property(uses ${library} INTERFACE_LINK_LIBRARIES)
    if(uses)
      list(APPEND pending ${uses})
    endif()
  endwhile()
  add_library(${name} INTERFACE)
  target_include_directories(${name} SYSTEM INTERFACE ${MLIR_INCLUDE_DIRS})
  # One item, since CMake knows nothing of how the archives depend on each other and reorders them.
  list(JOIN archives "," archives)
  target_link_libraries(${name} INTERFACE
    "-Wl,--start-group,${archives},${llvm_support},${llvm_demangle},--end-group" LLVMSupportStatic)
endfunction()

tilecheck_mlir_archives(MLIRStatic
  MLIRAsmParser MLIRArithDialect MLIRControlFlowDialect MLIRMathDialect MLIRSCFDialect
  MLIRUBDialect)
