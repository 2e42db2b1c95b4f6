tilecheck_library(TilecheckEmulator FOLDERS instructions rows USES TilecheckCase TilecheckPtx)
tilecheck_vectorise(
  Estimates.cpp FragmentProduct.cpp LaneOrder.cpp Places.cpp RangeMap.cpp Step.cpp TensorCore.cpp
  instructions/Exchange.cpp instructions/Memory.cpp instructions/Products.cpp
  rows/FloatLoops.cpp rows/IntegerLoops.cpp rows/Registers.cpp rows/RowCode.cpp)
