tilecheck_unit_test(OracleTest
  SOURCES Fixture.cpp MemoryTest.cpp ValueTest.cpp
  USES TilecheckOracle)
