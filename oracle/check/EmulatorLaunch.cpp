#include "oracle/check/EmulatorLaunch.h"

#include "case/TensorFile.h"
#include "compiler/kernel/Parameters.h"
#include "compiler/kernel/Resources.h"
#include "emulator/ptx/TensorMap.h"
#include "oracle/check/SourceRaces.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <bit>

namespace tilecheck {
namespace {

using ptx::TensorMap;

/// Says whether the driver would take it.
bool setWindow(TensorMap &map, const Im2col &window) {
  constexpr int64_t longestStride = 8;
  if (map.rank() < 3)
    return false;
  map.isIm2col = 1;
  // The corners share 16 bits.
  unsigned bits = 16 / (map.rank() - 2);
  auto fits = [&](int64_t corner) { return llvm::isIntN(bits, corner); };
  llvm::copy(llvm::reverse(window.lowerCorner), map.lowerCorner.begin());
  llvm::copy(llvm::reverse(window.upperCorner), map.upperCorner.begin());
  llvm::copy(llvm::reverse(window.elementStrides), map.elementStrides.begin());
  return llvm::all_of(window.lowerCorner, fits) && llvm::all_of(window.upperCorner, fits) &&
         llvm::all_of(window.elementStrides,
                      [](int64_t stride) { return stride >= 1 && stride <= longestStride; });
}

/// The checks are those that cuda.h lists for cuTensorMapEncodeTiled and cuTensorMapEncodeIm2col.
Result<ParameterValue> encodeTensorMap(const TensorMapLayout &layout,
                                       const DescribedTensor &tensor) {
  constexpr uint32_t alignment = 16, longestBox = 256, mostPixels = 1024, widestSwizzle = 3;
  constexpr int64_t strideEnd = int64_t{1} << 40;
  auto refuse = [](std::string_view rule) {
    return badInput("", concat("a GPU's driver would refuse the descriptor: ", rule));
  };
  if (layout.swizzle > widestSwizzle || layout.elementBytes == 0 ||
      layout.dataType > static_cast<uint32_t>(TensorMap::Element::PaddedFp4))
    return inconclusive("", "this kind of tensor map is not emulated");
  size_t rank = tensor.sizes.size();
  if (rank > TensorMap::maxRank)
    return refuse("it has more than 5 dimensions");
  if (tensor.base % alignment != 0)
    return refuse("its base must be a multiple of 16 bytes");

  TensorMap map{.base = tensor.base,
                .lastAxis = static_cast<uint8_t>(rank - 1),
                .element = static_cast<TensorMap::Element>(layout.dataType),
                .swizzle = static_cast<uint8_t>(layout.swizzle),
                .padsWithNaN = tensor.padsWithNaN};
  for (size_t axis = 0; axis < rank; ++axis) {
    size_t given = rank - 1 - axis;
    if (tensor.sizes[given] < 1)
      return refuse("its sizes must be positive");
    map.sizes[axis] = tensor.sizes[given];
    if (axis == 0)
      continue;
    int64_t stride = tensor.strides[given];
    if (stride < 0 || stride >= strideEnd / layout.elementBytes ||
        stride * layout.elementBytes % alignment != 0)
      return refuse("its outer strides must be multiples of 16 bytes, from 0 to under 2^40");
    map.strides[axis - 1] = stride * layout.elementBytes;
  }
  for (auto [axis, side] : llvm::enumerate(llvm::reverse(layout.box))) {
    if (tensor.im2col && axis == 1 && (side < 1 || side > mostPixels))
      return refuse("its box must have 1 to 1024 pixels");
    if (!(tensor.im2col && axis == 1) && (side < 1 || side > longestBox))
      return refuse("a side of its box must have 1 to 256 elements");
    map.box.at(axis) = side;
  }
  if (tensor.im2col && !setWindow(map, *tensor.im2col))
    return refuse("its corners or its element strides are out of range");
  map.sizes[0] *= layout.isPaddedFp4 ? 2 : 1;
  uint32_t rowBytes = map.box[0] * layout.elementBytes;
  if (rowBytes % alignment != 0 || (layout.swizzle && rowBytes > alignment << layout.swizzle))
    return refuse("a row of its box must be a multiple of 16 bytes, and fit the swizzle");
  if (map.padsWithNaN && map.element < TensorMap::Element::F16)
    return refuse("only floats can be padded with NaN");
  return ParameterValue{std::bit_cast<decltype(ParameterValue::bytes)>(map)};
}

} // namespace

Status checkEmulated(const Target &target) {
  if (target.isEmulated())
    return {};
  return inconclusive("", concat(target.name(), " is not emulated"));
}

Status checkEmulated(const CompiledKernel &kernel) {
  TILECHECK_TRY(checkEmulated(kernel.target));
  return checkFits(kernel);
}

Result<EmulatorRun> launchInEmulator(const CompiledKernel &kernel, const emulator::Program &program,
                                     const Reference &reference,
                                     emulator::Configuration configuration) {
  const Signature &signature = reference.subject.plan.signature;
  const Launch &launch = reference.subject.launch;
  emulator::GlobalMemory memory;
  std::vector<DeviceAddress> bases;
  bases.reserve(launch.buffers.size());
  for (auto [index, buffer] : llvm::enumerate(launch.buffers)) {
    using enum emulator::GlobalMemory::Use;
    bases.push_back(memory.allocate(printable(buffer.name), buffer.bytes.share(),
                                    reference.mayStoreTo(index) ? ReadAndWritten : Read));
  }
  std::vector<ParameterValue> values =
      TILECHECK_GET(packParameters(kernel, signature, launch, bases, encodeTensorMap));

  std::vector<uint32_t> sizes = kernel.parameterBytes;
  configuration.grid = launch.grid;
  configuration.cluster = kernel.cluster;
  uint64_t blocks =
      llvm::SaturatingMultiply(configuration.clusterCount(), configuration.blocksPerCluster());
  for (uint64_t perBlock : kernel.scratchBytes) {
    uint64_t size = llvm::SaturatingMultiply(perBlock, blocks);
    TILECHECK_TRY(checkBufferBytes(size, ""));
    values.push_back(
        parameterOf(size == 0 ? 0 : memory.allocate("the scratch memory", Bytes(size))));
    sizes.push_back(sizeof(DeviceAddress));
  }
  if (sizes != program.interface.parameterBytes)
    return inconclusive(
        "", concat("the ", program.language, " does not have the parameters that Triton declares"));

  SourceRaces races(reference);
  configuration.threads = kernel.threads;
  configuration.sharedBytes = kernel.sharedBytes;
  // The last wait is then the author's business, and the reference warns if it is missing.
  configuration.allowsUnawaitedStores =
      llvm::any_of(reference.subject.plan.code, [](const Instruction &each) {
        const auto *transfer = std::get_if<Transfer>(&each.attribute);
        return transfer && transfer->unit == Unit::Stores;
      });
  configuration.isSourceRace = [&](const emulator::Race &race) { return races.has(race); };
  for (auto [value, size] : llvm::zip_equal(values, sizes))
    configuration.parameters.emplace_back(value.bytes.begin(), value.bytes.begin() + size);
  emulator::Summary summary = TILECHECK_GET(
      blocks == 0 ? emulator::Summary() : emulator::launch(program, configuration, memory));
  EmulatorRun run{share(launch.buffers), std::move(summary)};
  for (auto [index, buffer] : llvm::enumerate(run.buffers))
    buffer.bytes = memory.share(index);
  return run;
}

} // namespace tilecheck
