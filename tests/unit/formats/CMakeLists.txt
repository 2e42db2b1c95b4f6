tilecheck_unit_test(FormatTests SOURCES FloatFormatTest.cpp RangeTest.cpp USES TilecheckRange)
