# What is different when pip runs the build.

# `make wheel` packs what it has already built.
if(TILECHECK_BUILT)
  install(SCRIPT ${TILECHECK_BUILT}/python/cmake_install.cmake COMPONENT wheel)
  return()
endif()

find_package(MLIR QUIET CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
find_package(CLI11 QUIET)
find_package(Boost 1.74 QUIET CONFIG)
find_path(HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS /opt/rocm/include)
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h)
find_package(Eigen3 QUIET CONFIG)
set(missing "")
if(NOT MLIR_FOUND OR NOT LLVM_VERSION_MAJOR EQUAL 22)
  list(APPEND missing libmlir-22-dev llvm-22-dev mlir-22-tools)
endif()
foreach(pair CLI11_FOUND:libcli11-dev Boost_FOUND:libboost-math-dev
             HIP_INCLUDE_DIR:libamdhip64-dev HIGHWAY_INCLUDE_DIR:libhwy-dev
             Eigen3_FOUND:libeigen3-dev)
  string(REPLACE ":" ";" pair ${pair})
  list(POP_FRONT pair found)
  if(NOT ${found})
    list(APPEND missing ${pair})
  endif()
endforeach()
if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR
    "Building tilecheck from source needs libraries that are missing here. On Debian:\n"
    "  sudo apt-get install ${missing}\n"
    "On any other Linux, `make wheel` in a checkout takes them from conda-forge, and leaves a "
    "wheel in dist/ that needs none of them.")
endif()
