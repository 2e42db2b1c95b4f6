file(READ Page.mustache PAGE_TEMPLATE)
file(READ Page.css STYLE_SHEET)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Page.mustache Page.css)
configure_file(Embedded.cpp.in Embedded.cpp @ONLY)

tilecheck_library(TilecheckReport COLD SOURCES ${CMAKE_CURRENT_BINARY_DIR}/Embedded.cpp
  USES TilecheckCampaign)
target_compile_definitions(TilecheckReport PRIVATE TILECHECK_VERSION="${PROJECT_VERSION}")
