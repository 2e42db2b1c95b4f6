tilecheck_unit_test(InputsTest SOURCES InputsTest.cpp USES TilecheckInputs)
