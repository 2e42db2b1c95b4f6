file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tilecheck_unit_test(AmdgcnTests
  SOURCES ${sources}
  USES ${LLVM_LIBRARY_DIR}/libLLVMAMDGPUAsmParser.a TilecheckAmdgcn)
target_compile_definitions(AmdgcnTests PRIVATE TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
