find_package(CLI11 REQUIRED)

add_executable(tilecheck
  cli/Checks.cpp
  cli/Commands.cpp
  cli/Compile.cpp
  cli/Debug.cpp
  cli/Diff.cpp
  cli/Doctor.cpp
  cli/Fuzz.cpp
  cli/Gen.cpp
  cli/Help.cpp
  cli/Main.cpp
  cli/Options.cpp
  cli/Print.cpp
  cli/Reduce.cpp
  cli/Replay.cpp
  cli/Report.cpp
  cli/Run.cpp)
target_link_libraries(tilecheck PRIVATE TilecheckDebug TilecheckReport TilecheckReplay CLI11::CLI11)
target_precompile_headers(tilecheck REUSE_FROM CommonHeaders)
set_source_files_properties(cli/Options.cpp PROPERTIES COMPILE_OPTIONS -O1)
target_compile_definitions(tilecheck PRIVATE TILECHECK_VERSION="${PROJECT_VERSION}")
if(NOT TILECHECK_SANITIZE)
  target_link_options(tilecheck PRIVATE -static-libstdc++ -static-libgcc)
endif()

include(GNUInstallDirs)
install(TARGETS tilecheck)
install(PROGRAMS slurm/tilecheck-slurm TYPE BIN)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/README.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
