find_package(Boost 1.74 REQUIRED CONFIG)

target_sources(TilecheckInterp PRIVATE
  AssemblyBounds.cpp
  DiscreteFunctions.cpp
  FloatKernels.cpp
  InlineAssembly.cpp
  Intrinsics.cpp
  Library.cpp
  OperationBounds.cpp
  RealFunction.cpp
  RealRules.cpp
  RealTable.cpp
  Samples.cpp
  SpecialFunctions.cpp)
target_link_libraries(TilecheckInterp PRIVATE Boost::headers)
