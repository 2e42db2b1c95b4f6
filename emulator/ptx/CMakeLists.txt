tilecheck_library(TilecheckPtx FOLDERS instructions rows USES TilecheckEmulator TilecheckPtxLanes)
tilecheck_vectorise(
  Estimates.cpp FragmentProduct.cpp Step.cpp TensorCore.cpp
  instructions/Exchange.cpp instructions/MatrixMoves.cpp instructions/Memory.cpp
  instructions/Tcgen05Moves.cpp instructions/Products.cpp
  rows/FloatLoops.cpp rows/IntegerLoops.cpp rows/Registers.cpp rows/RowCode.cpp)
