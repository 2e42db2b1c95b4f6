// From a launch's arguments to the parameters of the binary, which differ where descriptors are.
#pragma once

#include "compiler/kernel/CompiledKernel.h"

#include <functional>

namespace tilecheck {

using DeviceAddress = uint64_t;

constexpr size_t tensorMapBytes = 128;

/// The value of one parameter of the binary. The largest is a CUtensorMap.
struct alignas(tensorMapBytes) ParameterValue {
  std::array<std::byte, tensorMapBytes> bytes{};
};

/// The tensor that a descriptor parameter describes, outermost dimension first.
struct DescribedTensor {
  DeviceAddress base = 0;
  std::vector<int64_t> sizes;
  /// In elements.
  std::vector<int64_t> strides;
  bool padsWithNaN = false;
  /// With it, the layout's box is pixels by channels, whatever the rank.
  std::optional<Im2col> im2col;
};

using TensorMapEncoder =
    std::function<Result<ParameterValue>(const TensorMapLayout &, const DescribedTensor &)>;

/// The values of the binary's parameters, without the hidden ones. `bases` has the address of each
/// buffer. An Error if the kernel was compiled for another signature.
Result<std::vector<ParameterValue>> packParameters(const CompiledKernel &kernel,
                                                   const Signature &signature, const Launch &launch,
                                                   std::span<const DeviceAddress> bases,
                                                   const TensorMapEncoder &encode);

ParameterValue parameterOf(uint64_t bits);

} // namespace tilecheck
