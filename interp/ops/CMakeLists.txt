tilecheck_library(TilecheckOps FOLDERS combine dot onchip USES TilecheckArguments TilecheckMathlib)
tilecheck_vectorise(Conversion.cpp Elementwise.cpp Float.cpp Integer.cpp LaneLoops.cpp Select.cpp dot/Dot.cpp
  dot/MatrixProduct.cpp)
