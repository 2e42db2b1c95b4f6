// What a debugger in Python needs of a run. python/tilecheck/_debug is its user.
#include "python/native/Bindings.h"

#include "case/TensorFile.h"
#include "interp/debug/Stepper.h"
#include "interp/lower/Lower.h"
#include "interp/plan/Probe.h"
#include "support/FloatFormat.h"
#include "support/Text.h"

namespace tilecheck::python {
namespace {

using debug::Probes;
using debug::Stepper;

void findProbes(Probes *probes, const Kernel &kernel, std::string_view release) {
  KernelSource source = kernelOf(kernel.source);
  source.release = release;
  Outline outline;
  Plan plan = orRefuse(planKernel(source, &outline));
  TILECHECK_ASSERT(plan.code.size() == kernel.plan.code.size());
  new (probes) Probes(plan, std::move(outline));
}

nb::list listOf(const Probes &probes) {
  nb::list list;
  for (const Probes::Probe &probe : probes.list)
    list.append(nb::make_tuple(probe.number, probe.caller, probes.outline.ops[probe.op].operands));
  return list;
}

/// An exception stays set, and ends the run.
template <typename... Arguments>
bool tell(nb::handle listener, const char *method, const Arguments &...arguments) {
  nb::gil_scoped_acquire held;
  try {
    if (PyErr_Occurred())
      return false;
    listener.attr(method)(arguments...);
    return true;
  } catch (nb::python_error &error) {
    error.restore();
    return false;
  }
}

/// The listener owns the stepper, and so outlives it.
void makeStepper(Stepper *stepper, const Kernel &kernel, const Probes &probes, nb::handle listener,
                 bool isStrict) {
  Stepper::Listener calls{
      .reach = [=](uint32_t program,
                   uint32_t probe) { return tell(listener, "reach", program, probe); },
      .finish = [=](uint32_t program) { tell(listener, "finish", program); },
      .fail =
          [=](uint32_t program, uint32_t probe, const Failure &failure) {
            tell(listener, "fail", program, probe, failure.place.line,
                 printable(failure.summary()));
          }};
  new (stepper) Stepper(kernel.plan, probes, std::move(calls), isStrict);
}

std::vector<double> float8Values(std::string_view dtype) {
  std::vector<double> values(256);
  if (const Dtype *found = findDtype(dtype))
    for (auto [bits, value] : llvm::enumerate(values))
      value = decodeFloat(bits, found->type);
  return values;
}

nb::list partsOf(const Stepper &stepper, uint32_t value) {
  nb::list parts;
  for (const debug::Array &array : stepper.partsOf(value)) {
    std::vector<uint64_t> bits;
    std::vector<Taints> taints;
    array.forEach([&](const debug::Cell &cell) {
      bits.push_back(cell.bits);
      taints.push_back(cell.taints);
    });
    parts.append(nb::make_tuple(array.shape(),
                                nb::bytes(bits.data(), bits.size() * sizeof(bits[0])),
                                nb::bytes(taints.data(), taints.size() * sizeof(Taints))));
  }
  return parts;
}

} // namespace

void defineStepping(nb::module_ &module) {
  module.attr("PROBE_PREFIX") = probePrefix;
  nb::dict taints;
  taints["masked"] = taint::maskedOff;
  taints["poison"] = taint::fatal;
  taints["unwritten"] = taint::unwritten;
  module.attr("TAINTS") = taints;

  module.def("float8_values", &float8Values);

  nb::class_<Probes>(module, "Probes").def("__init__", &findProbes).def_prop_ro("sites", &listOf);
  nb::class_<Stepper>(module, "Stepper")
      .def("__init__", &makeStepper, nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>())
      .def(
          "set_interest",
          [](Stepper &stepper, std::vector<bool> always, std::vector<bool> stops,
             std::optional<uint32_t> program, std::optional<uint32_t> stepped, bool watchesFaults) {
            stepper.setInterest(
                {std::move(always), std::move(stops), program, stepped, watchesFaults});
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg())
      .def("abandon", [](Stepper &stepper) { stepper.isAbandoned = true; })
      .def("version_of", &Stepper::versionOf)
      .def("parts_of", &partsOf);
}

} // namespace tilecheck::python
