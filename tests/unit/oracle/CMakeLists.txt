tilecheck_unit_test(OracleTest
  SOURCES OnChipTest.cpp Fixture.cpp HazardTest.cpp MemoryTest.cpp NormalFormTest.cpp
          ReferenceTest.cpp SampleTest.cpp ValueTest.cpp
  USES TilecheckCheck)
