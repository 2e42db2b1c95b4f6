file(GLOB judge judge/*.cpp)
tilecheck_unit_test(RuleTests SOURCES RuleTest.cpp ${judge} USES TilecheckInterp)
