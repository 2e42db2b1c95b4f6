tilecheck_unit_test(GenerateTests SOURCES FactsTest.cpp GenerateTest.cpp USES TilecheckGenerate)
