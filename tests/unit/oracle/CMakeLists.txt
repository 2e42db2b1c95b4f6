tilecheck_unit_test(OracleTest
  SOURCES ChipTest.cpp Fixture.cpp MemoryTest.cpp ValueTest.cpp
  USES TilecheckCheck)
