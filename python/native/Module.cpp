// `tilecheck._native`, which python/tilecheck/_native.pyi describes.
#include "case/FloatFormat.h"
#include "case/TensorFile.h"
#include "interp/memory/Memory.h"
#include "python/native/Kernel.h"
#include "support/Text.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;

namespace tilecheck::python {
namespace {

/// A name, a type as safetensors spells it, an address and a size.
using BufferFields = std::tuple<std::string, std::string_view, uintptr_t, size_t>;

/// Raises `Refusal`, whose argument is the verdict as JSON.
struct Refusal : std::runtime_error {
  explicit Refusal(const Verdict &verdict) : std::runtime_error(jsonText(verdict.toJson())) {}
};

template <typename T>
T orRefuse(Result<T> result) {
  if (!result)
    throw Refusal(Verdict::of(result.failure()));
  return std::move(*result);
}

auto withoutGil(const auto &work) {
  nb::gil_scoped_release released;
  return work();
}

Buffer borrow(const BufferFields &fields) {
  const auto &[name, dtype, address, size] = fields;
  const Dtype *found = findDtype(dtype);
  Scalar type = found ? found->type : Scalar::I8;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python knows its arrays by their addresses.
  std::span memory(reinterpret_cast<std::byte *>(address), size);
  return {name,
          type,
          dtype.starts_with('U'),
          {static_cast<int64_t>(size / byteWidth(type))},
          Bytes::borrow(memory)};
}

Result<Argument> bindNumber(nb::handle given, const Parameter &parameter) {
  // A float that is too large becomes an infinity, as in Triton's launcher.
  if (double real = 0; isFloat(parameter.type) && nb::try_cast(given, real))
    return Argument{.bits = encodeFloat(roundTo(real, parameter.type), parameter.type)};
  Number number;
  if (int64_t small = 0; nb::try_cast(given, small))
    number = small;
  else if (uint64_t large = 0; nb::try_cast(given, large))
    number = large;
  else
    return badInput("", concat(describe(parameter), " takes ",
                               isFloat(parameter.type) ? "a number" : "an integer that fits it"));
  Result<uint64_t> bits = encodeNumber(number, parameter.type);
  if (!bits)
    return badInput("", concat(describe(parameter), ": ", bits.failure().message));
  return Argument{.bits = *bits};
}

Result<Argument> bindArgument(nb::handle given, const Parameter &parameter, const Launch &launch) {
  if (parameter.kind == Parameter::Kind::Value)
    return bindNumber(given, parameter);
  if (given.is_none() && parameter.kind == Parameter::Kind::Pointer)
    return Argument{};
  std::tuple<size_t, int64_t, bool> address;
  if (!nb::try_cast(given, address) || std::get<0>(address) >= launch.buffers.size())
    return badInput("", concat(describe(parameter), " takes an array or a tensor"));
  auto [buffer, offset, padsWithNaN] = address;
  return Argument{buffer, offset, 0, padsWithNaN};
}

Launch bindLaunch(const Kernel &kernel, const Grid &grid, const std::vector<BufferFields> &buffers,
                  const nb::list &arguments) {
  Launch launch{grid};
  launch.buffers.reserve(buffers.size());
  for (const BufferFields &fields : buffers)
    launch.buffers.push_back(borrow(fields));
  for (auto [index, parameter] : llvm::enumerate(kernel.plan.signature.parameters))
    launch.arguments.push_back(orRefuse(bindArgument(arguments[index], parameter, launch)));
  return launch;
}

nb::str decode(std::string_view text) {
  return nb::steal<nb::str>(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

nb::tuple run(const Kernel &kernel, const Grid &grid, const std::vector<BufferFields> &buffers,
              const nb::list &arguments, bool checksRaces, bool findsNonFinite, bool isStrict,
              uint64_t maxSteps, const nb::callable &print) {
  Launch launch = bindLaunch(kernel, grid, buffers, arguments);
  RunSettings settings{
      .checksRaces = checksRaces, .findsNonFinite = findsNonFinite, .cores = coreCount()};
  if (maxSteps != 0)
    settings.maxSteps = maxSteps;
  settings.print = [&](std::string_view line) {
    nb::gil_scoped_acquire held;
    print(decode(printable(line)));
  };
  settings.progress = [](uint64_t, uint64_t) {
    nb::gil_scoped_acquire held;
    return !PyErr_Occurred() && PyErr_CheckSignals() == 0;
  };
  Result<RunReport> result = withoutGil([&] { return kernel.run(launch, settings); });
  if (PyErr_Occurred())
    throw nb::python_error();
  RunReport report = orRefuse(std::move(result));
  if (isStrict && !report.warnings.empty())
    throw Refusal(strictVerdict(report.warnings.front()));
  nb::list stored, warnings;
  for (bool wasStored : report.wasStored)
    stored.append(wasStored);
  for (const Warning &warning : report.warnings)
    warnings.append(nb::make_tuple(decode(warning.place), decode(warning.message)));
  return nb::make_tuple(stored, warnings);
}

nb::list parametersOf(const Kernel &kernel) {
  constexpr std::array kinds{"value", "pointer", "descriptor"};
  nb::list list;
  for (auto [index, parameter] : llvm::enumerate(kernel.plan.signature.parameters))
    list.append(nb::make_tuple(decode(parameter.name), kinds[static_cast<size_t>(parameter.kind)],
                               nameOf(parameter.type), bool(kernel.mayBeWritten[index])));
  return list;
}

void define(nb::module_ &module) {
  nb::set_leak_warnings(false);
  nb::exception<Refusal> refusal(module, "Refusal");
  module.def("base_of", &Memory::baseOf);

  nb::class_<Kernel>(module, "Kernel")
      .def_static("read",
                  [](const nb::bytes &text, const std::string &path, const std::string &entry,
                     const std::string &target, std::string_view release,
                     const std::vector<std::string> &options) {
                    std::string_view bytes(text.c_str(), text.size());
                    return orRefuse(withoutGil([&] {
                      return Kernel::read(bytes, path, entry, target, release, options);
                    }));
                  })
      .def_prop_ro("name", [](const Kernel &kernel) { return decode(kernel.source.entry); })
      .def_prop_ro("text", [](const Kernel &kernel) { return decode(kernel.source.kernelText); })
      .def_prop_ro("parameters", &parametersOf)
      .def_ro("takes_addresses", &Kernel::takesAddresses)
      .def("run", &run);

  nb::class_<Judge>(module, "Judge")
      .def(nb::init<std::string_view, const std::string &>())
      .def("check",
           [](Judge &judge, const Kernel &kernel, const Grid &grid,
              const std::vector<BufferFields> &buffers, const nb::list &arguments, bool isStrict) {
             Launch launch = bindLaunch(kernel, grid, buffers, arguments);
             Verdict verdict =
                 withoutGil([&] { return judge.check(kernel, std::move(launch), isStrict); });
             return jsonText(verdict.toJson());
           });
}

} // namespace
} // namespace tilecheck::python

// NOLINTNEXTLINE(performance-unnecessary-value-param)
NB_MODULE(_native, module) { tilecheck::python::define(module); }
