# Compiler and linker settings that hold for every target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# A reference must round exactly where its source says so: the host compiler may not fuse.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-psabi -ffp-contract=off
                    -fno-math-errno -ffunction-sections -fdata-sections)
# GCC's generic tuning clears small structs with `rep stos`, which takes longer than a small op.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options(-mtune=znver3)
endif()
# The Python module is made of the same objects as the command.
add_compile_options(-fPIC -fvisibility=hidden)
add_link_options(-Wl,--gc-sections)

if(TILECHECK_SANITIZE)
  add_compile_options(-O1 -g1 -fsanitize=${TILECHECK_SANITIZERS} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${TILECHECK_SANITIZERS})
endif()
if(TILECHECK_FUZZ)
  # Optimising MLIR's templates with all this instrumentation takes longer than a run of the fuzzer.
  set(ignored ${PROJECT_SOURCE_DIR}/tests/fuzz/ignored.txt)
  add_compile_options(-O0 -fsanitize=fuzzer-no-link -fsanitize-ignorelist=${ignored}
                      -fsanitize-coverage-ignorelist=${ignored})
endif()
