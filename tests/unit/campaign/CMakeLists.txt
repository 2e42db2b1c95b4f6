# The lit tests of campaigns find it beside tilecheck.
add_executable(fixed-campaign FixedCampaign.cpp)
target_compile_options(fixed-campaign PRIVATE -O1)
target_link_libraries(fixed-campaign PRIVATE TilecheckCampaign)

tilecheck_unit_test(CampaignTest SOURCES LedgerTest.cpp PartsTest.cpp USES TilecheckCampaign)
