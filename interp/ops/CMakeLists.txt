tilecheck_library(TilecheckOps FOLDERS combine dot onchip
  USES TilecheckArguments TilecheckBounds TilecheckMathlib)
tilecheck_vectorise(AffineResults.cpp Conversion.cpp Elementwise.cpp LaneLoops.cpp Select.cpp
  dot/Dot.cpp dot/MatrixProduct.cpp)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(Avx2_flags -mavx2 -mfma)
  set(Avx512_flags -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma)
endif()
foreach(vectors Portable Avx2 Avx512)
  add_library(Eigen${vectors} OBJECT dot/eigen/Product.cpp)
  target_include_directories(Eigen${vectors} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(Eigen${vectors} PRIVATE Eigen3::Eigen HighwayHeaders)
  target_compile_definitions(Eigen${vectors} PRIVATE
    TILECHECK_VECTORS=${vectors} Eigen=Eigen${vectors})
  # Inlining leaves no function of the standard library with these instructions for others to call.
  target_compile_options(Eigen${vectors} PRIVATE -O2 ${${vectors}_flags}
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  target_sources(TilecheckOps PRIVATE $<TARGET_OBJECTS:Eigen${vectors}>)
endforeach()
