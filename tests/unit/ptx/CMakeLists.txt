# What each instruction computes is judged against a GPU's results in ../mathlib.
tilecheck_unit_test(PtxTests SOURCES PtxTest.cpp USES TilecheckPtxLanes)
