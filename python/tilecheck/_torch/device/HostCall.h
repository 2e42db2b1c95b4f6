// The operands and results of one operator, as tensors of the CPU over the device's memory.
#pragma once

#include "Memory.h"

#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>
#include <c10/core/impl/LocalDispatchKeySet.h>
#include <c10/util/SmallVector.h>

namespace tilecheck::device {

/// Replaces each tensor in an operand or a result of an operator.
void replaceTensors(c10::IValue &value, const auto &replace) {
  if (value.isTensor()) {
    value = replace(value.toTensor());
  } else if (value.isList() && !value.isIntList()) {
    c10::impl::GenericList list = value.toList().copy();
    for (size_t i = 0; i < list.size(); ++i) {
      c10::IValue item = list.get(i);
      replaceTensors(item, replace);
      list.set(i, item);
    }
    value = list;
  }
}

class HostCall {
public:
  /// A tensor that is not on the device stays as it is.
  at::Tensor toHost(const at::Tensor &tensor);

  /// Gives the operands the sizes and the memory that the operator has left their aliases with.
  void writeBack();

  /// For a result, after `writeBack`.
  at::Tensor toDevice(const at::Tensor &tensor, c10::Device device);

private:
  template <typename T>
  struct Alias {
    T device, host;
  };

  c10::Storage toHost(const c10::Storage &storage);
  c10::Storage toDevice(const c10::Storage &storage, c10::Device device);

  // Operators look for overlap by comparing tensors and storages, so each gets one alias.
  c10::SmallVector<Alias<at::Tensor>, 4> tensors;
  c10::SmallVector<Alias<c10::Storage>, 4> storages;
  ResultScope scope;
  // Autograd and autocast have already seen the call.
  c10::impl::ExcludeDispatchKeyGuard belowAutograd{
      c10::autograd_dispatch_keyset_with_ADInplaceOrView | c10::autocast_dispatch_keyset};
};

} // namespace tilecheck::device
