find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB suites CONFIGURE_DEPENDS unit/*/CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

add_subdirectory(lit)
if(TARGET _native)
  add_subdirectory(python)
endif()
