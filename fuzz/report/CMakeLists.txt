file(READ Page.css STYLE_SHEET)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Page.css)
configure_file(StyleSheet.cpp.in StyleSheet.cpp @ONLY)

tilecheck_library(TilecheckReport
  SOURCES
    Coverage.cpp
    Figure.cpp
    FindingCards.cpp
    Html.cpp
    Merge.cpp
    Page.cpp
    Picture.cpp
    Shards.cpp
    StoredTile.cpp
    Timeline.cpp
    ${CMAKE_CURRENT_BINARY_DIR}/StyleSheet.cpp
  USES TilecheckCampaign)
target_compile_definitions(TilecheckReport PRIVATE TILECHECK_VERSION="${PROJECT_VERSION}")
target_compile_options(TilecheckReport PRIVATE -O1)
