# Each target does the set-up that it needs. docs/building.md has the details.

BUILD ?= build
# Set-up makes this folder only where the distribution has no MLIR 22.
export PATH := $(CURDIR)/.deps/conda/bin:$(PATH)

.PHONY: build setup wheel test demo sanitize sanitize-threads fuzz-readers lint format install clean packages venv torch newest configure
.NOTPARALLEL:

build: configure
	cmake --build $(BUILD) --target tilecheck

setup: venv build
	cmake --build $(BUILD) --target _native

wheel: setup
	tools/setup/wheel.sh $(BUILD) dist

test: venv torch newest configure
	cmake --build $(BUILD)
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error --parallel "$$(nproc)"

demo: venv build
	tools/demo.sh $(BUILD)/bin/tilecheck $(BUILD)/demo

# MLIR's archives are not instrumented, so they would trip over what its inline allocators poison.
sanitize:
	ASAN_OPTIONS=allow_user_poisoning=0 UBSAN_OPTIONS=print_stacktrace=1 \
	  $(MAKE) -o torch test BUILD=build-sanitize CMAKE_FLAGS="-DTILECHECK_SANITIZE=ON $(CMAKE_FLAGS)"

# These suites run small launches on several threads.
THREAD_FLAGS = -DTILECHECK_SANITIZE=ON -DTILECHECK_SANITIZERS=thread
sanitize-threads: venv
	@tools/setup/configure.sh build-threads $(THREAD_FLAGS) $(CMAKE_FLAGS)
	cmake --build build-threads --target tilecheck FastPathTests EmulatorTests
	ctest --test-dir build-threads --output-on-failure --no-tests=error -R 'FastPath|Emulator' \
	  --parallel "$$(nproc)"

FUZZ_SECONDS ?= 600
FUZZ_FLAGS = -DTILECHECK_FUZZ=ON -DTILECHECK_SANITIZE=ON -DTILECHECK_TESTS=OFF \
  -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22
fuzz-readers: venv
	@tools/setup/packages.sh clang-22 libclang-rt-22-dev
	@tools/setup/configure.sh build-fuzz $(FUZZ_FLAGS) $(CMAKE_FLAGS)
	cmake --build build-fuzz --target FuzzReaders
	tests/fuzz/run.sh build-fuzz $(FUZZ_SECONDS)

# clang-tidy reads generated headers, so the build comes first.
lint: venv torch configure
	cmake --build $(BUILD)
	tools/setup/lint.sh check $(BUILD)

format: venv
	tools/setup/lint.sh format

install: build
	cmake --install $(BUILD) $(if $(PREFIX),--prefix "$(PREFIX)")

clean:
	rm -rf build build-sanitize build-threads build-fuzz dist

packages:
	@tools/setup/packages.sh

venv: packages
	@tools/setup/venv.sh

torch: venv
	@tools/setup/torch.sh

newest: venv
	@tools/setup/venv.sh .deps/newest tools/setup/newest.txt

configure: packages
	@tools/setup/configure.sh $(BUILD) $(CMAKE_FLAGS)
