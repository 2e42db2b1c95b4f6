// The kernels of the CUDA dispatch keys. Nearly all run a kernel of the CPU on the same memory.
#include "Dependence.h"
#include "Generator.h"
#include "HostCall.h"
#include "Unwritten.h"

#include <ATen/Context.h>
#include <ATen/EmptyTensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/native/TensorFactories.h>
#include <c10/core/DeviceGuard.h>
#include <torch/library.h>

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace tilecheck::device {
namespace {

using at::Tensor;
using c10::DispatchKey;
using c10::IValue;
using Names = std::initializer_list<std::string_view>;

/// The CPU's kernels for these touch no element themselves, and so serve any device.
const Names neutralOperators{"aten::as_strided",
                             "aten::view",
                             "aten::_reshape_alias",
                             "aten::unfold",
                             "aten::view_as_real",
                             "aten::view_as_complex",
                             "aten::is_set_to",
                             "aten::set_.*",
                             "aten::_foreach_*",
                             "aten::_nested_tensor_size",
                             "aten::_nested_tensor_strides",
                             "aten::_nested_tensor_storage_offsets",
                             "aten::_nested_view_from_buffer"};
/// A GPU takes any operand of these from the host.
const Names mixingOperators{"aten::copy_*", "aten::fill_.Tensor", "aten::_nested_*", "c10d::*"};
/// And any but the first of these.
const Names indexingOperators{"aten::index.*", "aten::_index_put_impl_", "aten::_ctc_loss*",
                              "aten::_use_*", "aten::bernoulli_.Tensor"};
/// These may touch only a small part of the operand that they write.
const Names scatteringOperators{"aten::index_*", "aten::_index_*", "aten::scatter*", "aten::put*",
                                "aten::zero_"};
/// And these only a small part of one that they read.
const Names gatheringOperators{"aten::index*", "aten::gather*", "aten::take*", "aten::_embedding*"};
/// These have one kernel for all devices, which would choose a GPU's code.
const Names choosingOperators{"aten::convolution", "aten::_convolution",
                              "aten::convolution_backward", "aten::ldexp*"};

bool isAmong(std::string_view name, Names patterns) {
  return std::ranges::any_of(patterns, [&](std::string_view pattern) {
    return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : name == pattern;
  });
}

c10::Device withIndex(c10::Device device) {
  const auto *guard = c10::impl::getDeviceGuardImpl(c10::kCUDA);
  if (!device.has_index())
    return guard->getDevice();
  c10::DeviceGuard exists(device);
  return device;
}

/// Does the work of an operator on its host operands, or gives false to leave it to the CPU's.
using Shortcut = bool (*)(c10::ArrayRef<IValue> operands);

Shortcut shortcutOf(std::string_view name) {
  using Operands = c10::ArrayRef<IValue>;
  if (name == "aten::zero_")
    return [](Operands all) {
      const Tensor &self = all[0].toTensor();
      return self.is_non_overlapping_and_dense() &&
             zeroUntouched(self.mutable_data_ptr(), self.nbytes());
    };
  if (name == "aten::uniform_")
    return [](Operands all) {
      return fillUniform(all[0].toTensor(), all[1].toDouble(), all[2].toDouble(),
                         all[3].toGenerator());
    };
  if (name == "aten::normal_")
    return [](Operands all) {
      return fillNormal(all[0].toTensor(), all[1].toDouble(), all[2].toDouble(),
                        all[3].toGenerator());
    };
  if (name == "aten::random_.from")
    return [](Operands all) {
      return all[2].isInt() &&
             fillIntegers(all[0].toTensor(), all[1].toInt(), all[2].toInt(), all[3].toGenerator());
    };
  return nullptr;
}

/// An operator in Python that takes the place of the CPU's.
struct Substitute {
  /// As `When` in substitution.py.
  enum When : uint8_t { Always = 0, WithHalves = 1, WithScalar = 2 };

  c10::OperatorHandle op;
  unsigned when;
};

class OnHost final : public c10::OperatorKernel {
public:
  OnHost(const std::string &name, DispatchKey key, std::optional<Substitute> substitute = {})
      : key(key), substitute(std::move(substitute)), mayMix(isAmong(name, mixingOperators)),
        indexes(isAmong(name, indexingOperators)), scatters(isAmong(name, scatteringOperators)),
        gathers(isAmong(name, gatheringOperators)),
        shortcut(key == DispatchKey::CPU ? shortcutOf(name) : nullptr) {}

  void operator()(const c10::OperatorHandle &op, c10::DispatchKeySet, torch::jit::Stack *stack) {
    const std::vector<c10::Argument> &parameters = op.schema().arguments();
    size_t base = stack->size() - parameters.size();
    bool mixes = mayMix || (indexes && (*stack)[base].toTensor().is_cuda());
    HostCall call;
    Survey survey;
    IValue *generator = nullptr;
    for (size_t i = 0; i < parameters.size(); ++i) {
      IValue &value = (*stack)[base + i];
      if (parameters[i].name() == "generator")
        generator = &value;
      if (parameters[i].name() == "alpha" && value.isScalar() && !value.toScalar().equal(1))
        survey.traits |= Substitute::WithScalar;
      if (value.isDevice()) {
        survey.destination = value.toDevice();
        value = survey.destination->is_cuda() ? c10::Device(c10::kCPU) : *survey.destination;
      }
      bool isWritten = parameters[i].alias_info() && parameters[i].alias_info()->isWrite();
      replaceTensors(value, [&](const Tensor &tensor) {
        if (tensor.defined())
          survey.add(tensor, isWritten);
        return call.toHost(tensor);
      });
    }
    TORCH_CHECK(mixes || !survey.stranger,
                "Expected all tensors to be on the same device, but found at least two devices, ",
                *survey.device, " and ", *survey.stranger, "! (in ", op.operator_name(), ")");
    c10::Device device = survey.destination.value_or(survey.device.value_or(c10::kCUDA));
    device = device.is_cuda() ? withIndex(device) : device;

    if (generator && generator->isNone())
      *generator = defaultGenerator(device.index());
    if (!scatters)
      requireMemory(survey.writtenBytes);
    Dependence dependence(op, torch::jit::last(*stack, parameters.size()), scatters || gathers,
                          [&](torch::jit::Stack *other) { run(op, survey, other); });
    if (shortcut && shortcut(torch::jit::last(*stack, parameters.size()))) {
      stack->resize(base + 1);
    } else {
      if (generator)
        *generator = drawOnHost(generator->toGenerator());
      run(op, survey, stack);
    }
    dependence.mark(torch::jit::last(*stack, stack->size() - base));

    call.writeBack();
    for (size_t i = base; i < stack->size() && device.is_cuda(); ++i)
      replaceTensors((*stack)[i], [&](const Tensor &tensor) {
        bool isOperand = std::ranges::any_of(
            survey.hostTensors, [&](const Tensor &host) { return host.is_same(tensor); });
        return isOperand ? tensor : call.toDevice(tensor, device);
      });
  }

private:
  /// What the operands are, and where.
  struct Survey {
    std::optional<c10::Device> device, stranger, destination;
    c10::SmallVector<Tensor, 2> hostTensors;
    unsigned traits = 0;
    size_t writtenBytes = 0;

    void add(const Tensor &tensor, bool isWritten) {
      if (!tensor.is_cuda()) {
        hostTensors.push_back(tensor);
        if (tensor.dim() > 0 || isWritten)
          stranger = tensor.device();
        else
          traits |= Substitute::WithScalar;
        return;
      }
      if (device && *device != tensor.device())
        stranger = tensor.device();
      device = device.value_or(tensor.device());
      if (tensor.scalar_type() == c10::kHalf || tensor.scalar_type() == c10::kBFloat16)
        traits |= Substitute::WithHalves;
      if (isWritten && tensor.layout() == c10::kStrided)
        writtenBytes += tensor.nbytes();
    }
  };

  void run(const c10::OperatorHandle &op, const Survey &survey, torch::jit::Stack *stack) const {
    bool isReplaced = substitute && (substitute->when & ~survey.traits) == 0;
    const c10::OperatorHandle &host = isReplaced ? substitute->op : op;
    TORCH_CHECK_NOT_IMPLEMENTED(host.hasComputedKernelForDispatchKey(key),
                                "tilecheck's device lacks ", op.operator_name(),
                                ", which PyTorch has only for a GPU");
    host.redispatchBoxed(c10::DispatchKeySet(key), stack);
  }

  DispatchKey key;
  std::optional<Substitute> substitute;
  bool mayMix, indexes, scatters, gathers;
  Shortcut shortcut;
};

class Unchanged final : public c10::OperatorKernel {
public:
  explicit Unchanged(DispatchKey key) : key(key) {}
  void operator()(const c10::OperatorHandle &op, c10::DispatchKeySet, torch::jit::Stack *stack) {
    op.redispatchBoxed(c10::DispatchKeySet(key), stack);
  }

private:
  DispatchKey key;
};

bool fillsNewMemory() {
  const at::Context &context = at::globalContext();
  return context.deterministicAlgorithms() && context.deterministicFillUninitializedMemory();
}

/// The CPU's kernel serves, and the memory that it adds is unwritten.
void resize(const c10::OperatorHandle &op, c10::DispatchKeySet, torch::jit::Stack *stack) {
  Tensor tensor = torch::jit::last(*stack, op.schema().arguments().size())[0].toTensor();
  size_t size = tensor.storage().nbytes();
  std::shared_ptr<Ledger> ledger = openLedger(tensor.storage().data());
  op.redispatchBoxed(c10::DispatchKeySet(DispatchKey::CPU), stack);
  if (tensor.storage().nbytes() > size && !fillsNewMemory())
    leaveUnwritten(tensor.storage(), tensor.scalar_type(), size, ledger.get());
}

/// Allocates with no `HostCall`, whose results must fit in the machine's memory.
template <typename Make>
Tensor allocate(std::optional<c10::ScalarType> dtype, std::optional<c10::Device> device,
                std::optional<bool> pinned, const Make &make) {
  TORCH_CHECK(!pinned.value_or(false), "Only dense CPU tensors can be pinned");
  c10::DeviceGuard guard(device.value_or(c10::kCUDA));
  Tensor tensor(make(c10::DispatchKeySet(DispatchKey::CUDA), c10::dtype_or_default(dtype)));
  noteType(tensor.storage(), tensor.scalar_type());
  if (fillsNewMemory())
    at::native::fill_empty_deterministic_(tensor);
  else
    leaveUnwritten(tensor.storage(), tensor.scalar_type());
  return tensor;
}

Tensor empty(c10::SymIntArrayRef size, std::optional<c10::ScalarType> dtype,
             std::optional<c10::Layout>, std::optional<c10::Device> device,
             std::optional<bool> pinned, std::optional<c10::MemoryFormat> format) {
  return allocate(dtype, device, pinned, [&](c10::DispatchKeySet keys, c10::ScalarType type) {
    return at::detail::empty_generic(C10_AS_INTARRAYREF_SLOW(size), &deviceAllocator(), keys, type,
                                     format);
  });
}

Tensor emptyStrided(c10::SymIntArrayRef size, c10::SymIntArrayRef stride,
                    std::optional<c10::ScalarType> dtype, std::optional<c10::Layout>,
                    std::optional<c10::Device> device, std::optional<bool> pinned) {
  return allocate(dtype, device, pinned, [&](c10::DispatchKeySet keys, c10::ScalarType type) {
    return at::detail::empty_strided_generic(C10_AS_INTARRAYREF_SLOW(size),
                                             C10_AS_INTARRAYREF_SLOW(stride), &deviceAllocator(),
                                             keys, type);
  });
}

/// A kernel, unlike a fallback, wins over those of a CUDA build. One that a script registers later
/// wins in turn, for as long as it is registered.
void registerKernel(const std::string &name, DispatchKey key, torch::CppFunction kernel) {
  struct Silence final : c10::WarningHandler {
    void process(const c10::Warning &) override {}
  } silence;
  c10::WarningUtils::WarningHandlerGuard ofOverriding(&silence);
  static auto &libraries = *new std::vector<torch::Library>;
  libraries
      .emplace_back(torch::Library::IMPL, name.substr(0, name.find(':')), key, __FILE__, __LINE__)
      .impl(name.c_str(), std::move(kernel));
}

template <typename Kernel, typename... Arguments>
torch::CppFunction boxed(Arguments &&...arguments) {
  return torch::CppFunction::makeFromBoxedFunctor(
      std::make_unique<Kernel>(std::forward<Arguments>(arguments)...));
}

} // namespace

extern "C" {

/// Gives the device every operator whose name starts with `prefix`.
void tilecheckAdopt(const char *prefix) {
  constexpr std::array keys{std::pair(DispatchKey::CUDA, DispatchKey::CPU),
                            std::pair(DispatchKey::SparseCUDA, DispatchKey::SparseCPU),
                            std::pair(DispatchKey::SparseCsrCUDA, DispatchKey::SparseCsrCPU),
                            std::pair(DispatchKey::NestedTensorCUDA, DispatchKey::NestedTensorCPU)};
  c10::Dispatcher &dispatcher = c10::Dispatcher::singleton();
  for (const c10::OperatorName &parts : dispatcher.getAllOpNames()) {
    std::string name = c10::toString(parts);
    std::optional<c10::OperatorHandle> op = dispatcher.findSchema(parts);
    if (!op || !name.starts_with(prefix))
      continue;
    for (auto [device, host] : keys) {
      bool isDense = device == DispatchKey::CUDA;
      if (isDense && name == "aten::empty.memory_format")
        registerKernel(name, device, torch::CppFunction(TORCH_FN(empty)));
      else if (isDense && name == "aten::empty_strided")
        registerKernel(name, device, torch::CppFunction(TORCH_FN(emptyStrided)));
      else if (isDense && name == "aten::resize_")
        registerKernel(name, device, torch::CppFunction::makeFromBoxedFunction<&resize>());
      else if (op->hasKernelForDispatchKey(host) || op->hasKernelForDispatchKey(device) ||
               (isDense && isAmong(name, choosingOperators) &&
                op->hasKernelForDispatchKey(DispatchKey::CompositeExplicitAutograd)))
        registerKernel(name, device,
                       isAmong(name, neutralOperators) ? boxed<Unchanged>(host)
                                                       : boxed<OnHost>(name, host));
    }
  }
}

/// Has the operator `name` run `substitute`, which has its schema and takes tensors of the CPU.
void tilecheckSubstitute(const char *name, const char *substitute, unsigned when) {
  Substitute host{c10::Dispatcher::singleton().findSchemaOrThrow(substitute, ""), when};
  registerKernel(name, DispatchKey::CUDA, boxed<OnHost>(name, DispatchKey::CPU, std::move(host)));
}
}

} // namespace tilecheck::device
