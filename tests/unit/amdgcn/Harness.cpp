#include "tests/unit/amdgcn/Harness.h"

#include "emulator/amdgcn/Loader.h"
#include "support/Text.h"
#include "tests/unit/amdgcn/Assembler.h"

#include "llvm/Support/FormatVariadic.h"

namespace tilecheck::emulator::amdgcn {
namespace {

constexpr const char *frame = R"(
.text
.type test,@function
test:
{0}
s_waitcnt lgkmcnt(0)
{1}
s_endpgm
.size test, .-test
.p2align 6
.amdhsa_kernel test
.amdhsa_kernarg_size {3}
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_private_segment_fixed_size {5}
.amdhsa_enable_private_segment 1
.amdhsa_next_free_sgpr 102
.amdhsa_accum_offset {6}
.amdhsa_next_free_vgpr {7}
{8}
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.target: amdgcn-amd-amdhsa--{9}
amdhsa.kernels:
  - .name: test
    .symbol: test.kd
    .args: [{2}]
    .kernarg_segment_size: {3}
    .kernarg_segment_align: 8
    .max_flat_workgroup_size: {4}
    .wavefront_size: 64
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: {5}
    .sgpr_count: 102
    .vgpr_count: {7}
.end_amdgpu_metadata
)";

template <typename T>
std::vector<std::byte> bytesOf(const std::vector<T> &values) {
  std::span bytes = std::as_bytes(std::span(values));
  return {bytes.begin(), bytes.end()};
}

} // namespace

Result<std::string> codeObjectOf(std::string_view body, size_t buffers, const Shape &shape) {
  std::string loads, arguments, directives = shape.directives;
  for (size_t i = 0; i < buffers; ++i) {
    loads += concat("s_load_dwordx2 s[", 4 + 2 * i, ":", 5 + 2 * i, "], s[0:1], ", 8 * i, "\n");
    arguments +=
        concat(i == 0 ? "" : ", ", "{.offset: ", 8 * i, ", .size: 8, .value_kind: global_buffer}");
  }
  if (directives.find("denorm_mode_32") == std::string::npos)
    directives += "\n.amdhsa_float_denorm_mode_32 3";
  return assemble(llvm::formatv(frame, loads, body, arguments, 8 * buffers, shape.threads,
                                shape.scratchBytes, shape.vectorRegisters,
                                shape.vectorRegisters + shape.accumulators, directives, shape.arch),
                  shape.arch);
}

Result<Outcome> runCodeObject(std::string_view bytes, const std::vector<Words> &buffers,
                              const Shape &shape) {
  Disassembly kernel = TILECHECK_GET(load(bytes, "test.s", ""));
  Configuration configuration{.grid = {shape.blocks, 1, 1},
                              .threads = shape.threads,
                              .sharedBytes = shape.sharedBytes,
                              .maxInstructions = 1 << 22,
                              .interleavesBlocks = shape.interleavesBlocks,
                              .isSourceRace = shape.isSourceRace,
                              .cores = shape.cores,
                              .timeForThreads = {}};
  GlobalMemory memory;
  for (auto [i, words] : llvm::enumerate(buffers))
    configuration.parameters.push_back(
        bytesOf(std::vector{memory.allocate(concat("arg", i), bytesOf(words))}));
  Outcome outcome{TILECHECK_GET(launch(*kernel.program, configuration, memory)), buffers};
  for (auto [i, words] : llvm::enumerate(outcome.buffers))
    std::copy_n(memory.share(i).data(), 4 * words.size(),
                std::as_writable_bytes(std::span(words)).data());
  return outcome;
}

Result<Outcome> runBody(std::string_view body, const std::vector<Words> &buffers,
                        const Shape &shape) {
  return runCodeObject(TILECHECK_GET(codeObjectOf(body, buffers.size(), shape)), buffers, shape);
}

std::string faultOf(const Result<Outcome> &outcome) {
  if (outcome)
    return "none";
  const Failure &failure = outcome.failure();
  return failure.kind == Failure::Kind::Crash ? failure.signature.text() : failure.message;
}

} // namespace tilecheck::emulator::amdgcn
