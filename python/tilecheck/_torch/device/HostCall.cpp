#include "HostCall.h"

#include <ATen/NestedTensorImpl.h>
#include <ATen/SparseCsrTensorImpl.h>
#include <ATen/SparseTensorImpl.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/GradMode.h>

namespace tilecheck::device {
namespace {

using at::Tensor;
using c10::DispatchKey;
using c10::DispatchKeySet;

template <typename Impl>
Impl &implOf(const Tensor &tensor) {
  return *static_cast<Impl *>(tensor.unsafeGetTensorImpl());
}

/// A strided tensor with the view that `like` has, of other memory.
Tensor viewOf(c10::Storage storage, const Tensor &like) {
  bool isCuda = storage.device().is_cuda();
  if (like.is_nested()) {
    auto &nested = implOf<at::native::NestedTensorImpl>(like);
    DispatchKeySet keys{isCuda ? DispatchKey::NestedTensorCUDA : DispatchKey::NestedTensorCPU,
                        DispatchKey::AutogradNestedTensor};
    return at::detail::make_tensor<at::native::NestedTensorImpl>(
        std::move(storage), keys, like.dtype(), nested.get_nested_sizes(),
        nested.get_nested_strides(), nested.get_storage_offsets());
  }
  constexpr DispatchKeySet lazy{DispatchKey::Conjugate, DispatchKey::Negative,
                                DispatchKey::ZeroTensor};
  DispatchKeySet keys(isCuda ? DispatchKey::CUDA : DispatchKey::CPU);
  Tensor view = at::detail::make_tensor<c10::TensorImpl>(
      std::move(storage), keys | (like.key_set() & lazy), like.dtype());
  implOf<c10::TensorImpl>(view).set_sizes_and_strides(like.sizes(), like.strides(),
                                                      like.storage_offset());
  return view;
}

Tensor emptySparse(const Tensor &like, c10::Device device) {
  c10::DeviceGuard guard(device);
  DispatchKeySet keys(like.options().device(device).computeDispatchKey());
  if (like.is_sparse())
    return at::detail::make_tensor<at::SparseTensorImpl>(keys, like.dtype());
  return at::detail::make_tensor<at::SparseCsrTensorImpl>(keys, device, like.layout(),
                                                          like.dtype());
}

/// Gives `to` the indices and values of `from`, each after `move`.
void assignSparse(const Tensor &to, const Tensor &from, const auto &move) {
  auto &impl = implOf<c10::TensorImpl>(to);
  bool wasOpen = impl.allow_tensor_metadata_change();
  impl.set_allow_tensor_metadata_change(true);
  if (from.is_sparse()) {
    auto &target = implOf<at::SparseTensorImpl>(to), &source = implOf<at::SparseTensorImpl>(from);
    target.raw_resize_(source.sparse_dim(), source.dense_dim(), source.sizes());
    target.set_indices_and_values_unsafe(move(source.indices()), move(source.values()));
    target.set_coalesced(source.coalesced());
  } else {
    auto &source = implOf<at::SparseCsrTensorImpl>(from);
    implOf<at::SparseCsrTensorImpl>(to).set_member_tensors(move(source.compressed_indices()),
                                                           move(source.plain_indices()),
                                                           move(source.values()), source.sizes());
  }
  impl.set_allow_tensor_metadata_change(wasOpen);
}

} // namespace

c10::Storage HostCall::toHost(const c10::Storage &storage) {
  for (const auto &[device, host] : storages)
    if (device.is_alias_of(storage))
      return host;
  // A collective goes on with its operands after the call, so the alias keeps them alive.
  c10::Storage host(c10::Storage::use_byte_size_t(), storage.nbytes(), borrow(storage, c10::kCPU),
                    c10::GetCPUAllocator(), storage.resizable());
  storages.push_back({storage, host});
  return host;
}

Tensor HostCall::toHost(const Tensor &tensor) {
  if (!tensor.defined() || !tensor.is_cuda())
    return tensor;
  for (const auto &[device, host] : tensors)
    if (device.is_same(tensor))
      return host;
  Tensor host;
  if (tensor.layout() == c10::kStrided) {
    host = viewOf(toHost(tensor.storage()), tensor);
  } else {
    host = emptySparse(tensor, c10::kCPU);
    assignSparse(host, tensor, [&](const Tensor &part) { return toHost(part); });
  }
  // Some kernels keep what their gradient needs only if an operand asks for one.
  if (tensor.requires_grad() && c10::GradMode::is_enabled())
    host.set_requires_grad(true);
  tensors.push_back({tensor, host});
  return host;
}

void HostCall::writeBack() {
  for (const auto &[device, host] : storages)
    if (device.data() != host.data())
      handOver(host, device, device.device());
  for (const Alias<Tensor> &alias : tensors) {
    const Tensor &device = alias.device, &host = alias.host;
    auto &impl = implOf<c10::TensorImpl>(device);
    if (device.layout() != c10::kStrided) {
      assignSparse(device, host,
                   [&](const Tensor &part) { return toDevice(part, device.device()); });
    } else if (!device.is_nested()) {
      if (c10::Storage storage = toDevice(host.storage(), device.device());
          !storage.is_alias_of(device.storage()))
        impl.set_storage_keep_dtype(std::move(storage));
      if (device.sizes() != host.sizes() || device.strides() != host.strides() ||
          device.storage_offset() != host.storage_offset())
        impl.set_sizes_and_strides(host.sizes(), host.strides(), host.storage_offset());
    }
  }
}

c10::Storage HostCall::toDevice(const c10::Storage &storage, c10::Device owner) {
  for (const auto &[device, host] : storages)
    if (host.is_alias_of(storage))
      return device;
  c10::Storage device(c10::Storage::use_byte_size_t(), 0, c10::DataPtr(nullptr, owner),
                      &deviceAllocator(), true);
  handOver(storage, device, owner);
  storages.push_back({device, storage});
  return device;
}

Tensor HostCall::toDevice(const Tensor &tensor, c10::Device owner) {
  if (!tensor.defined() || !tensor.is_cpu())
    return tensor;
  for (const auto &[device, host] : tensors)
    if (host.is_same(tensor))
      return device;
  TORCH_CHECK_NOT_IMPLEMENTED(!tensor.is_quantized() && !tensor.is_mkldnn(),
                              "tilecheck's device does not hold tensors of type ",
                              tensor.toString());
  if (tensor.layout() != c10::kStrided) {
    Tensor sparse = emptySparse(tensor, owner);
    assignSparse(sparse, tensor, [&](const Tensor &part) { return toDevice(part, owner); });
    return sparse;
  }
  Tensor result = viewOf(toDevice(tensor.storage(), owner), tensor);
  noteType(result.storage(), result.scalar_type());
  return result;
}

} // namespace tilecheck::device
