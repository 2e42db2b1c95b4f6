tilecheck_unit_test(InterpTest
  SOURCES ContentsTest.cpp FloatRuleTest.cpp IntegerRuleTest.cpp OrderTest.cpp TileTest.cpp ViewTest.cpp
  USES TilecheckInterp)
