tilecheck_unit_test(InterpTest
  SOURCES FloatRuleTest.cpp IntegerRuleTest.cpp OrderTest.cpp TileTest.cpp ViewTest.cpp
  USES TilecheckInterp)
