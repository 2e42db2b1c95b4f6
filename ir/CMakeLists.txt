set(generated_root ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(generated "")
file(MAKE_DIRECTORY ${generated_root}/ir/dialect)

function(generate output input action)
  set(path ${generated_root}/ir/dialect/${output})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT ${path}
    COMMAND mlir-tblgen ${action} ${input} -I. ${includes} -o ${path}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/dialect
    DEPENDS dialect/Enums.td dialect/Ops.td dialect/Types.td)
  set(generated ${generated} ${path} PARENT_SCOPE)
endfunction()

generate(Enums.h.inc Enums.td -gen-enum-decls)
generate(Enums.cpp.inc Enums.td -gen-enum-defs)
generate(Types.h.inc Types.td -gen-typedef-decls)
generate(Types.cpp.inc Types.td -gen-typedef-defs)
generate(Ops.h.inc Ops.td -gen-op-decls)
generate(Ops.cpp.inc Ops.td -gen-op-defs)
add_custom_target(TilecheckGenerated DEPENDS ${generated})

tilecheck_library(TilecheckIR
  SOURCES
    Module.cpp
    Prescan.cpp
    Print.cpp
    Release.cpp
    Source.cpp
    dialect/Ops.cpp
    dialect/Types.cpp
    dialect/Verify.cpp
  USES TilecheckSupport MLIRStatic)
target_include_directories(TilecheckIR SYSTEM PUBLIC ${generated_root})
add_dependencies(TilecheckIR TilecheckGenerated)

# Generated code is long and runs once for each op: -O2 would double its compile time for nothing.
set_source_files_properties(dialect/Ops.cpp PROPERTIES COMPILE_OPTIONS -O1)
