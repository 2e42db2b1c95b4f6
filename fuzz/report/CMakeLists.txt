file(READ Page.css STYLE_SHEET)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Page.css)
configure_file(StyleSheet.cpp.in StyleSheet.cpp @ONLY)

tilecheck_library(TilecheckReport COLD SOURCES ${CMAKE_CURRENT_BINARY_DIR}/StyleSheet.cpp
  USES TilecheckCampaign)
target_compile_definitions(TilecheckReport PRIVATE TILECHECK_VERSION="${PROJECT_VERSION}")
