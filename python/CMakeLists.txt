# The Python package. In a checkout, the folder python/ of the build can be put on Python's path.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir COMMAND_ERROR_IS_FATAL ANY
                OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/tilecheck)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/native/exports.txt)
file(GLOB bindings CONFIGURE_DEPENDS native/*.cpp)
# Inline functions that were compiled for size here would take the place of the interpreter's own.
nanobind_add_module(_native STABLE_ABI NOMINSIZE
                    NB_SUPPRESS_WARNINGS NB_DOMAIN tilecheck ${bindings})
target_link_libraries(_native PRIVATE TilecheckAccuracy TilecheckCheck TilecheckDebug TilecheckProvenance)
target_link_options(_native PRIVATE -static-libstdc++ -static-libgcc -Wl,--version-script=${exports})
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} LINK_DEPENDS ${exports})

install(TARGETS _native DESTINATION tilecheck COMPONENT wheel EXCLUDE_FROM_ALL)
install(PROGRAMS $<TARGET_FILE:tilecheck> DESTINATION tilecheck/bin COMPONENT wheel EXCLUDE_FROM_ALL)

file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tilecheck tilecheck/*)
list(REMOVE_ITEM sources __pycache__)
foreach(name ${sources})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tilecheck/${name} ${package}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)
# pytest finds its plugins through these.
file(CONFIGURE OUTPUT tilecheck.dist-info/METADATA
     CONTENT "Metadata-Version: 2.1\nName: tilecheck\nVersion: ${PROJECT_VERSION}\n")
file(CONFIGURE OUTPUT tilecheck.dist-info/entry_points.txt
     CONTENT "[pytest11]\ntilecheck = tilecheck._pytest\n")
