#include "emulator/amdgcn/Dispatch.h"

#include "emulator/core/Garbage.h"
#include "support/Text.h"

namespace tilecheck::emulator::amdgcn {
namespace {

using namespace llvm::amdhsa;

/// The fields of HSA's dispatch packet.
constexpr uint32_t packetBytes = 64, blockSizeField = 4, gridSizeField = 12;
/// A scalar load may take the whole of the cache line in which the arguments end.
constexpr uint32_t lineBytes = 64;
/// For a stack whose size is not known when compiling.
constexpr uint32_t dynamicStackBytes = 16 << 10;
/// For a lane.
constexpr uint32_t maxScratchBytes = 128 << 10;

uint32_t preloadedWords(const kernel_descriptor_t &descriptor) {
  return AMDHSA_BITS_GET(descriptor.kernarg_preload, KERNARG_PRELOAD_SPEC_LENGTH);
}

Mode firstModeOf(const CodeObject &object) {
  uint32_t fields = object.descriptor.compute_pgm_rsrc1;
  // The four fields of rounding and subnormals have the same order as in MODE.
  return {(fields >> COMPUTE_PGM_RSRC1_FLOAT_ROUND_MODE_32_SHIFT & 0xff) |
          AMDHSA_BITS_GET(fields, COMPUTE_PGM_RSRC1_GFX6_GFX11_ENABLE_DX10_CLAMP) << 8 |
          AMDHSA_BITS_GET(fields, COMPUTE_PGM_RSRC1_GFX6_GFX11_ENABLE_IEEE_MODE) << 9 |
          AMDHSA_BITS_GET(fields, COMPUTE_PGM_RSRC1_GFX9_PLUS_FP16_OVFL) << 23};
}

} // namespace

Status checkDescriptor(const CodeObject &object, const Target &target, const std::string &path) {
  const kernel_descriptor_t &descriptor = object.descriptor;
  if (!firstModeOf(object).isEmulated())
    return inconclusive(path, "a kernel without the IEEE and DX10_CLAMP modes is not emulated");
  if ((descriptor.compute_pgm_rsrc3 & COMPUTE_PGM_RSRC3_GFX90A_TG_SPLIT) != 0)
    return inconclusive(path, "a kernel whose blocks are split (tgsplit) is not emulated");
  if (descriptor.group_segment_fixed_size > target.info().sharedBytes() ||
      descriptor.private_segment_fixed_size > maxScratchBytes)
    return inconclusive(
        path, concat("the kernel needs more LDS or scratch than ", target.name(), " has"));
  return {};
}

void layOutDispatch(Program &program) {
  const CodeObject &object = program.object;
  const kernel_descriptor_t &descriptor = object.descriptor;
  program.vectorRegisters =
      8 * (1 + AMDHSA_BITS_GET(descriptor.compute_pgm_rsrc1,
                               COMPUTE_PGM_RSRC1_GRANULATED_WORKITEM_VGPR_COUNT));
  program.firstAccumulator = 4 * (1 + AMDHSA_BITS_GET(descriptor.compute_pgm_rsrc3,
                                                      COMPUTE_PGM_RSRC3_GFX90A_ACCUM_OFFSET));
  // They are allocated 16 at a time.
  program.scalarCount =
      llvm::alignTo(8 * (1 + AMDHSA_BITS_GET(descriptor.compute_pgm_rsrc1,
                                             COMPUTE_PGM_RSRC1_GRANULATED_WAVEFRONT_SGPR_COUNT)),
                    16);
  program.staticSharedBytes = descriptor.group_segment_fixed_size;
  program.localBytes = llvm::alignTo(descriptor.private_segment_fixed_size, 4);
  if ((descriptor.kernel_code_properties & KERNEL_CODE_PROPERTY_USES_DYNAMIC_STACK) != 0)
    program.localBytes += dynamicStackBytes;
  if ((descriptor.compute_pgm_rsrc2 & COMPUTE_PGM_RSRC2_ENABLE_PRIVATE_SEGMENT) == 0)
    program.localBytes = 0;

  program.statics = object.image;
  auto append = [&](const char *name, uint32_t bytes) {
    uint32_t offset = llvm::alignTo(program.statics.size(), lineBytes) + lineBytes;
    program.staticVariables.push_back({name, offset, bytes, true});
    program.statics.resize(offset + bytes);
    return offset;
  };
  program.staticVariables = {
      {"the code object", 0, static_cast<uint32_t>(object.image.size()), true}};
  program.argumentsOffset =
      append("the arguments", llvm::alignTo(descriptor.kernarg_size, lineBytes));
  program.dispatchOffset = append("the dispatch packet", packetBytes);
  for (CodeObject::Range each : object.parameters) {
    program.parameterOffsets.push_back(program.argumentsOffset + each.offset);
    program.interface.parameterBytes.push_back(each.bytes);
  }
}

// The code before that loads the arguments, for firmware that cannot preload them.
uint64_t entryAddressOf(const CodeObject &object) {
  return window::statics + object.entry + (preloadedWords(object.descriptor) == 0 ? 0 : 256);
}

void describeLaunch(const Program &program, Device &device) {
  const Configuration &configuration = device.configuration;
  auto write = [&](uint32_t offset, uint32_t bytes, uint64_t value) {
    std::memcpy(&device.statics[offset], &value, std::min<size_t>(bytes, sizeof value));
  };
  auto pass = [&](const std::string &kind, uint64_t value) {
    const auto &hidden = program.object.hiddenParameters;
    if (auto found = hidden.find("hidden_" + kind); found != hidden.end())
      write(program.argumentsOffset + found->second.offset, found->second.bytes, value);
  };
  for (unsigned axis = 0; axis < 3; ++axis) {
    uint32_t threads = axis == 0 ? configuration.threads : 1;
    pass(concat("block_count_", "xyz"[axis]), configuration.grid[axis]);
    pass(concat("group_size_", "xyz"[axis]), threads);
    write(program.dispatchOffset + blockSizeField + 2 * axis, 2, threads);
    write(program.dispatchOffset + gridSizeField + 4 * axis, 4,
          uint64_t{threads} * configuration.grid[axis]);
  }
  pass("grid_dims", 3);
  pass("dynamic_lds_size", configuration.sharedBytes);
  pass("hostcall_buffer", hostcall::address);
}

void startWave(const Program &program, const Device &device, uint32_t block, Wave &wave) {
  const kernel_descriptor_t &descriptor = program.object.descriptor;
  wave.next = program.entry;
  wave.scc = true;
  wave.mode = firstModeOf(program.object);
  wave.vectors = program.blankVectors;
  fillWithGarbage(std::as_writable_bytes(std::span(wave.scalars)));
  uint32_t first = wave.index * waveSize, lanes = device.configuration.threads - first;
  wave.setPair(execRegister, lanes >= waveSize ? wholeWave : (uint64_t{1} << lanes) - 1);
  std::iota(wave.vectors[0].begin(), wave.vectors[0].end(), first);

  unsigned next = 0;
  auto enable = [&](uint32_t property, unsigned words, std::optional<uint64_t> value = {}) {
    if ((descriptor.kernel_code_properties & property) == 0)
      return;
    if (value)
      wave.setPair(next, *value);
    next += words;
  };
  enable(KERNEL_CODE_PROPERTY_ENABLE_SGPR_PRIVATE_SEGMENT_BUFFER, 4);
  enable(KERNEL_CODE_PROPERTY_ENABLE_SGPR_DISPATCH_PTR, 2,
         window::statics + program.dispatchOffset);
  enable(KERNEL_CODE_PROPERTY_ENABLE_SGPR_QUEUE_PTR, 2);
  enable(KERNEL_CODE_PROPERTY_ENABLE_SGPR_KERNARG_SEGMENT_PTR, 2,
         window::statics + program.argumentsOffset);
  enable(KERNEL_CODE_PROPERTY_ENABLE_SGPR_DISPATCH_ID, 2, 0);
  enable(KERNEL_CODE_PROPERTY_ENABLE_SGPR_FLAT_SCRATCH_INIT, 2);
  enable(KERNEL_CODE_PROPERTY_ENABLE_SGPR_PRIVATE_SEGMENT_SIZE, 1);
  uint32_t users =
      AMDHSA_BITS_GET(descriptor.compute_pgm_rsrc2, COMPUTE_PGM_RSRC2_GFX6_GFX120_USER_SGPR_COUNT);
  uint32_t word = AMDHSA_BITS_GET(descriptor.kernarg_preload, KERNARG_PRELOAD_SPEC_OFFSET);
  for (uint32_t end = word + preloadedWords(descriptor);
       word < end && next < users && 4 * word < descriptor.kernarg_size; ++word)
    std::memcpy(&wave.scalars[next++], &device.statics[program.argumentsOffset + 4 * word], 4);

  Grid position = device.positionOf(block, 0);
  for (unsigned axis = 0; axis < 3; ++axis)
    if ((descriptor.compute_pgm_rsrc2 & COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_X << axis) != 0)
      wave.scalars[users++] = position[axis];
}

} // namespace tilecheck::emulator::amdgcn
