find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(tilecheck ${sources})
target_link_libraries(tilecheck PRIVATE
  TilecheckAccuracy TilecheckProvenance
  TilecheckMutate TilecheckReport TilecheckReplay CLI11::CLI11)
target_precompile_headers(tilecheck REUSE_FROM CommonHeaders)
set_source_files_properties(cli/Flags.cpp cli/Options.cpp PROPERTIES COMPILE_OPTIONS -O1)
target_compile_definitions(tilecheck PRIVATE TILECHECK_VERSION="${PROJECT_VERSION}")
if(NOT TILECHECK_SANITIZE)
  target_link_options(tilecheck PRIVATE -static-libstdc++ -static-libgcc)
endif()

include(GNUInstallDirs)
install(TARGETS tilecheck)
install(PROGRAMS slurm/tilecheck-slurm TYPE BIN)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/README.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
