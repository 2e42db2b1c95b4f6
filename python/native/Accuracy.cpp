// How far a launch's results are from those in f64.
#include "interp/accuracy/Words.h"
#include "oracle/reference/Reference.h"
#include "python/native/Bindings.h"
#include "support/Text.h"

namespace tilecheck::python {
namespace {

nb::tuple evaluateAccuracy(const Kernel &kernel, const Grid &grid,
                           const std::vector<BufferFields> &buffers, const nb::list &arguments,
                           const Names &names, const std::vector<double> &numbers,
                           uint64_t maxSteps) {
  Launch launch = bindLaunch(kernel, grid, buffers, arguments);
  const Case &source = kernel.source;
  accuracy::Settings settings{targetNamed(source.target).value_or(Target()), settingsFor(maxSteps),
                              numbers};
  settings.run.threadsPerProgram = threadsPerProgram({source.options, source.target});
  settings.run.progress = goesOnUnlessInterrupted;
  Plan plan = withNames(kernel.plan, names);
  Result<accuracy::Report> report = withoutGil([&] {
    return accuracy::evaluate(
        kernel.takesAddresses ? withParameterForEachBuffer(plan, launch) : plan, launch, settings);
  });
  if (PyErr_Occurred())
    throw nb::python_error();
  nb::list outputs, notes;
  for (const std::string &note : accuracy::notesOf(report))
    notes.append(decode(note));
  for (const accuracy::OutputError &output :
       report ? std::span(report->outputs) : std::span<accuracy::OutputError>()) {
    std::string cause;
    if (!output.contributions.empty())
      cause = concat(nameOf(output.contributions[0].source.loss), " ",
                     output.contributions[0].source.line);
    outputs.append(nb::make_tuple(decode(output.name), nameOf(output.kind), output.error,
                                  decode(cause), decode(textOf(output)), jsonText(toJson(output))));
  }
  return nb::make_tuple(outputs, notes);
}

} // namespace

void defineAccuracy(nb::module_ &module) { module.def("evaluate_accuracy", &evaluateAccuracy); }

} // namespace tilecheck::python
