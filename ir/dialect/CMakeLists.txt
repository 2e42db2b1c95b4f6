set(generated_root ${PROJECT_BINARY_DIR}/ir/generated)
set(generated "")
file(MAKE_DIRECTORY ${generated_root}/ir/dialect)

# generate(NAME KIND [DIALECT]) makes NAME.h.inc and NAME.cpp.inc from what NAME.td defines of that
# kind, or from what GpuTypes.td defines for DIALECT. A file is written only if it changes, so that
# few others are compiled again.
function(generate name kind)
  set(input ${name}.td)
  if(ARGN)
    set(input GpuTypes.td -${kind}s-dialect=${ARGN})
  endif()
  file(GLOB definitions *.td)
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  set(path ${generated_root}/ir/dialect/${name})
  set(command mlir-tblgen ${input} -I. ${includes} --write-if-changed)
  add_custom_command(OUTPUT ${path}.h.inc ${path}.cpp.inc
    COMMAND ${command} -gen-${kind}-decls -o ${path}.h.inc
    COMMAND ${command} -gen-${kind}-defs -o ${path}.cpp.inc
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    DEPENDS ${definitions})
  set(generated ${generated} ${path}.h.inc ${path}.cpp.inc PARENT_SCOPE)
endfunction()

generate(Enums enum)
generate(Types typedef)
generate(Ops op)
generate(ForeignOps op)
generate(TtgAttrs attrdef ttg)
generate(TtngAttrs attrdef ttng)
generate(TtgTypes typedef ttg)
generate(TtngTypes typedef ttng)
generate(NvwsTypes typedef nvws)
generate(GpuOps op)
generate(NvidiaOps op)
generate(ChannelOps op)
generate(AmdOps op)
add_custom_target(TilecheckGenerated DEPENDS ${generated})

tilecheck_library(TilecheckDialects MLIR COLD USES TilecheckIRText MLIRStatic)
add_dependencies(TilecheckDialects TilecheckGenerated)
target_include_directories(TilecheckDialects SYSTEM PUBLIC ${generated_root})
