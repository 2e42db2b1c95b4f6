#include "compiler/kernel/Parameters.h"

#include "support/Assert.h"
#include "support/Text.h"

namespace tilecheck {
namespace {

constexpr int64_t shortestRow = 16;

class Packer {
public:
  Packer(const CompiledKernel &kernel, const Signature &signature, const Launch &launch,
         std::span<const DeviceAddress> bases, const TensorMapEncoder &encode)
      : kernel(kernel), signature(signature), launch(launch), bases(bases), encode(encode) {}

  Result<std::vector<ParameterValue>> pack() {
    if (kernel.name != signature.name || launch.arguments.size() != signature.parameters.size())
      return misfit();
    for (size_t index = 0; index < signature.parameters.size(); ++index) {
      const Parameter &parameter = signature.parameters[index];
      if (parameter.kind == Parameter::Kind::Value)
        add(launch.arguments[index].bits, byteWidth(parameter.type));
      else if (parameter.kind == Parameter::Kind::Pointer)
        add(addressOf(launch.arguments[index]), sizeof(DeviceAddress));
      else
        TILECHECK_TRY(addDescriptor(index));
    }
    if (sizes != kernel.parameterBytes)
      return misfit();
    return std::move(values);
  }

private:
  Failure misfit() const {
    return badInput("", concat("the compiled kernel ", printable(kernel.name),
                               " does not have the parameters of ", printable(signature.name),
                               "; compile it again from this IR"));
  }

  void add(uint64_t bits, uint32_t size) {
    values.push_back(parameterOf(bits));
    sizes.push_back(size);
  }

  /// The size of the binary's next parameter, or 0.
  uint32_t nextSize() const {
    return sizes.size() < kernel.parameterBytes.size() ? kernel.parameterBytes[sizes.size()] : 0;
  }

  DeviceAddress addressOf(const Argument &argument) const {
    TILECHECK_ASSERT(!argument.buffer || *argument.buffer < bases.size());
    return argument.buffer ? bases[*argument.buffer] + argument.offset : 0;
  }

  Status addDescriptor(size_t index) {
    const Parameter &parameter = signature.parameters[index];
    size_t rank = parameter.rank();
    if (rank == 0 || index + 2 * rank >= signature.parameters.size())
      return inconclusive("", describe(parameter) + " is not followed by its sizes and strides");
    DescribedTensor tensor{.base = addressOf(launch.arguments[index]),
                           .padsWithNaN = launch.arguments[index].padsWithNaN,
                           .im2col = launch.arguments[index].im2col};
    for (size_t next = 1; next <= 2 * rank; ++next)
      (next <= rank ? tensor.sizes : tensor.strides)
          .push_back(signExtend(launch.arguments[index + next].bits,
                                bitWidth(signature.parameters[index + next].type)));
    Status added =
        nextSize() == tensorMapBytes ? addTensorMap(parameter, tensor) : addFields(tensor);
    if (!added)
      return Failure{added.failure().kind,
                     concat(describe(parameter), ": ", added.failure().message)};
    return {};
  }

  Status addTensorMap(const Parameter &parameter, const DescribedTensor &tensor) {
    if (mapCount >= kernel.tensorMaps.size() ||
        kernel.tensorMaps[mapCount].box.size() != parameter.blockShape.size())
      return misfit();
    if (tensor.strides.back() != 1)
      return badInput("", "its last stride must be 1");
    const TensorMapLayout &layout = kernel.tensorMaps[mapCount++];
    if (int64_t row = layout.box.back() * layout.elementBytes; row < shortestRow) {
      bool isAsked = parameter.blockShape.back() * byteWidth(parameter.type) < shortestRow;
      return Failure{isAsked ? Failure::Kind::Error : Failure::Kind::Crash,
                     concat(isAsked ? "its block has" : "Triton has cut its block to", " rows of ",
                            row, " bytes, and a tensor map needs ", shortestRow)};
    }
    values.push_back(TILECHECK_GET(encode(layout, tensor)));
    sizes.push_back(tensorMapBytes);
    return {};
  }

  /// Without TMA a descriptor is its base, its sizes and strides as i64, and the flags that its
  /// Triton has: NaN padding from 3.5, rounding to tf32 from 3.7. An i32 size always follows.
  Status addFields(const DescribedTensor &tensor) {
    add(tensor.base, sizeof(DeviceAddress));
    // Triton 3.3 takes a descriptor for a pointer to a tensor map, and does not say its layout.
    if (nextSize() == sizeof(int32_t))
      return inconclusive("", concat("Triton ", kernel.triton, " cannot take it as a parameter"));
    for (const std::vector<int64_t> *numbers : {&tensor.sizes, &tensor.strides})
      for (int64_t number : *numbers)
        add(number, sizeof number);
    if (nextSize() == 1)
      add(tensor.padsWithNaN, 1);
    else if (tensor.padsWithNaN)
      return inconclusive("", concat("Triton ", kernel.triton, " cannot pad with NaN"));
    if (nextSize() == 1)
      add(0, 1);
    return {};
  }

  const CompiledKernel &kernel;
  const Signature &signature;
  const Launch &launch;
  std::span<const DeviceAddress> bases;
  const TensorMapEncoder &encode;

  std::vector<ParameterValue> values;
  std::vector<uint32_t> sizes;
  size_t mapCount = 0;
};

} // namespace

ParameterValue parameterOf(uint64_t bits) {
  ParameterValue value;
  std::memcpy(value.bytes.data(), &bits, sizeof bits);
  return value;
}

Result<std::vector<ParameterValue>> packParameters(const CompiledKernel &kernel,
                                                   const Signature &signature, const Launch &launch,
                                                   std::span<const DeviceAddress> bases,
                                                   const TensorMapEncoder &encode) {
  return Packer(kernel, signature, launch, bases, encode).pack();
}

} // namespace tilecheck
