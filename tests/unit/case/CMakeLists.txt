tilecheck_unit_test(CaseTests SOURCES CaseTest.cpp FileTest.cpp USES TilecheckCase)
