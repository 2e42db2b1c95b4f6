# What each instruction computes is judged against a GPU's results in ../library.
tilecheck_unit_test(PtxTests SOURCES PtxTest.cpp USES TilecheckPtx)
