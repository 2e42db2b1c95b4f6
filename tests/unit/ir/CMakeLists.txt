tilecheck_unit_test(IRTests SOURCES LowerTest.cpp ReadTest.cpp USES TilecheckInterp)
