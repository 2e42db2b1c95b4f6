tilecheck_library(TilecheckAmdgcn FOLDERS alu instructions USES TilecheckEmulator LLVMAmdgpuStatic)
tilecheck_vectorise(
  Floats.cpp MatrixCore.cpp Transfer.cpp
  alu/Comparisons.cpp alu/Dpp.cpp alu/FloatOpcodes.cpp alu/IntegerOpcodes.cpp alu/Operation.cpp
  instructions/Exchange.cpp instructions/Lds.cpp instructions/Memory.cpp instructions/Mfma.cpp
  instructions/Scratch.cpp)
