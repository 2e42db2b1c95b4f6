tilecheck_unit_test(ReportTest SOURCES ReportTest.cpp USES TilecheckReport)
