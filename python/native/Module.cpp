// `tilecheck._native`, which python/tilecheck/_native.pyi describes.
#include "interp/debug/Stepper.h"
#include "interp/engine/Waivers.h"
#include "interp/memory/Memory.h"
#include "oracle/verdict/Render.h"
#include "python/native/Bindings.h"
#include "python/native/LaunchProgress.h"
#include "support/Text.h"

#include "llvm/ADT/SetVector.h"

namespace tilecheck::python {
namespace {

nb::tuple run(const Kernel &kernel, const Grid &grid, const std::vector<BufferFields> &buffers,
              const nb::list &arguments, bool checksRaces, bool findsNonFinite, bool isStrict,
              uint64_t maxSteps, const nb::callable &print, const nb::callable &waives,
              debug::Stepper *stepper) {
  Launch launch = bindLaunch(kernel, grid, buffers, arguments);
  RunSettings settings = settingsFor(maxSteps);
  settings.checksRaces = checksRaces;
  settings.checksViews = true;
  settings.findsNonFinite = findsNonFinite;
  settings.observer = stepper;
  settings.cores = coreCount();
  LaunchProgress progress(kernel.source.entry);
  settings.print = [&](std::string_view line) {
    progress.makeRoom([&] {
      nb::gil_scoped_acquire held;
      print(decode(printable(line)));
    });
  };
  settings.progress = [&](uint64_t finished, uint64_t total) {
    if (!stepper)
      progress.countPrograms(finished, total);
    return !(stepper && stepper->isAbandoned) && goesOnUnlessInterrupted(finished, total);
  };
  Waivers waivers([&](Check check, const SourceLoc &place) {
    nb::gil_scoped_acquire held;
    return nb::cast<bool>(
        waives(checkNames[static_cast<size_t>(check)], decode(place.file), place.line));
  });
  settings.waivers = &waivers;
  Result<RunReport> result = withoutGil([&] { return kernel.run(launch, settings); });
  if (PyErr_Occurred())
    throw nb::python_error();
  if (!result)
    throw Refusal{result.failure(), waivers.checkOf(result.failure())};
  const RunReport &report = *result;
  if (isStrict && !report.warnings.empty())
    throw Refusal{report.warnings.front().asFailure(), waivers.checkOf(report.warnings.front())};
  nb::list stored, warnings;
  for (bool wasStored : report.wasStored)
    stored.append(wasStored);
  for (const Warning &warning : report.warnings)
    warnings.append(
        nb::make_tuple(placeOf(warning.place), decode(warning.message), waivers.checkOf(warning)));
  return nb::make_tuple(stored, warnings);
}

/// It prints nothing, and goes on after every fault that can be waived.
void rerun(const Kernel &kernel, const Grid &grid, const std::vector<BufferFields> &buffers,
           const nb::list &arguments, uint64_t maxSteps) {
  Launch launch = bindLaunch(kernel, grid, buffers, arguments);
  Waivers waivers([](Check, const SourceLoc &) { return true; });
  RunSettings settings = settingsFor(maxSteps);
  settings.waivers = &waivers;
  settings.cores = coreCount();
  orRefuse(withoutGil([&] { return kernel.run(launch, settings); }));
}

nb::list parametersOf(const Kernel &kernel) {
  constexpr std::array kinds{"value", "pointer", "descriptor"};
  nb::list list;
  for (auto [index, parameter] : llvm::enumerate(kernel.plan.signature.parameters))
    list.append(nb::make_tuple(decode(parameter.name), kinds[static_cast<size_t>(parameter.kind)],
                               nameOf(parameter.type), bool(kernel.mayBeRead[index]),
                               bool(kernel.mayBeWritten[index])));
  return list;
}

/// The kernel's own comes first.
nb::list filesOf(const Kernel &kernel) {
  llvm::SetVector<llvm::StringRef> files;
  for (const Site &site : kernel.plan.sites) {
    for (const SourceLoc &caller : llvm::reverse(site.callers))
      files.insert(caller.file);
    files.insert(site.source.file);
  }
  nb::list list;
  for (llvm::StringRef file : files)
    if (!file.empty())
      list.append(decode(file));
  return list;
}

void defineVerdict(nb::module_ &module) {
  nb::class_<Report>(module, "Verdict")
      .def_prop_ro("kind", [](const Report &report) { return nameOf(report.verdict.kind); })
      .def_prop_ro("is_race",
                   [](const Report &report) { return report.verdict.cause == Cause::Race; })
      .def_ro("check", &Report::check)
      .def_prop_ro("message",
                   [](const Report &report) { return printable(messageOf(report.verdict)); })
      .def_prop_ro("detail", [](const Report &report) { return decode(detailOf(report.verdict)); })
      .def_prop_ro("cover", [](const Report &report) { return coverOf(report.verdict); })
      .def_prop_ro("is_unchecked",
                   [](const Report &report) { return report.verdict.cause == Cause::Unchecked; })
      .def_prop_ro("further_inputs",
                   [](const Report &report) {
                     nb::list contents;
                     if (const std::optional<FurtherLaunch> &further =
                             report.verdict.source.further)
                       for (const Buffer &buffer : further->source->buffers)
                         contents.append(nb::bytes(buffer.bytes.data(), buffer.bytes.size()));
                     return contents;
                   })
      .def_prop_ro("refused_warnings",
                   [](const Report &report) {
                     std::vector<Report> refusals;
                     refusals.reserve(report.verdict.warnings.size());
                     for (const Warning &warning : report.verdict.warnings)
                       refusals.push_back({Verdict::of(warning.asFailure())});
                     return refusals;
                   })
      .def_prop_ro("stack",
                   [](const Report &report) {
                     nb::list places;
                     if (const std::optional<Failure> &failure = report.verdict.failure) {
                       places.append(placeOf(failure->place));
                       for (const SourceLoc &caller : failure->callers)
                         places.append(placeOf(caller));
                     }
                     return places;
                   })
      .def("__str__", [](const Report &report) {
        Answer answer = render(report.verdict);
        answer.notes = report.notes;
        return jsonText(toJson(answer));
      });
  PyObject *type = PyErr_NewException("tilecheck._native.Refusal", nullptr, nullptr);
  module.attr("Refusal") = nb::handle(type);
  nb::register_exception_translator(
      [](const std::exception_ptr &thrown, void *type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Refusal &refusal) {
          PyErr_SetObject(static_cast<PyObject *>(type),
                          nb::cast(Report{Verdict::of(refusal.failure), {}, refusal.check}).ptr());
        }
      },
      type);
}

void defineTarget(nb::module_ &module) {
  nb::class_<Target>(module, "Target")
      .def(
          "__init__",
          [](Target *target, const std::optional<std::string> &name) {
            new (target) Target(name ? orRefuse(parseTarget(*name, "target")) : Target());
          },
          nb::arg("name").none())
      .def_prop_ro("name", &Target::name)
      .def_prop_ro("is_cuda", &Target::isCuda)
      .def_prop_ro("is_emulated", &Target::isEmulated)
      .def("runs_on", &Target::runsOn)
      .def_ro("arch", &Target::arch)
      .def_prop_ro("warp_size", [](const Target &target) { return target.info().warpSize; })
      .def_prop_ro("shared_bytes", [](const Target &target) { return target.info().sharedBytes(); })
      .def_ro_static("max_threads", &Target::maxThreads);
}

void define(nb::module_ &module) {
  nb::set_leak_warnings(false);
  defineVerdict(module);
  defineTarget(module);
  defineAccuracy(module);
  defineKeeper(module);
  defineProvenance(module);
  defineStepping(module);
  module.def("takes_against", [](std::string_view name) {
    return static_cast<bool>(parseAgainst(name, Command::Python));
  });
  module.def("find_gpu",
             [] { return orRefuse(withoutGil([] { return findAskedGpu({}); })).target; });
  module.attr("CHECKS") = nb::cast(checkNames);
  module.def("base_of", &Memory::baseOf);

  nb::class_<Kernel>(module, "Kernel")
      .def_static("read",
                  [](const nb::bytes &text, const std::string &path, const std::string &entry,
                     const std::string &target, std::string_view release,
                     const std::vector<std::string> &options, const std::string &firstStage) {
                    std::string_view bytes(text.c_str(), text.size());
                    return orRefuse(withoutGil([&] {
                      return Kernel::read(bytes, path, entry, target, release, options, firstStage);
                    }));
                  })
      .def_prop_ro("name", [](const Kernel &kernel) { return decode(kernel.source.entry); })
      .def_prop_ro("text", [](const Kernel &kernel) { return decode(kernel.source.kernelText); })
      .def_prop_ro("first_stage", [](const Kernel &kernel) { return kernel.source.firstStage; })
      .def_prop_ro("parameters", &parametersOf)
      .def_prop_ro("files", &filesOf)
      .def_ro("takes_addresses", &Kernel::takesAddresses)
      .def("run", &run, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg(), nb::arg().none())
      .def("rerun", &rerun);

  nb::class_<Stop>(module, "Stop").def(nb::init()).def("ask", [](Stop &stop) {
    stop.isAsked = true;
  });

  nb::class_<Judge>(module, "Judge")
      .def("__init__",
           [](Judge *judge, std::string_view against, const std::string &python) {
             new (judge) Judge(orRefuse(parseAgainst(against, Command::Python, "against")), python);
           })
      .def(
          "check",
          [](Judge &judge, const Kernel &kernel, const Grid &grid,
             const std::vector<BufferFields> &buffers, const nb::list &arguments,
             const std::vector<std::string> &scratch, bool isStrict, const Stop *stop) {
            Launch launch = bindLaunch(kernel, grid, buffers, arguments);
            LaunchProgress progress(kernel.source.entry);
            progress.begin();
            return withoutGil(
                [&] { return judge.check(kernel, std::move(launch), scratch, isStrict, stop); });
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
          nb::arg("stop").none() = nb::none())
      .def("misfit_of", [](Judge &judge, const Kernel &kernel) {
        return decode(withoutGil([&] { return judge.misfitOf(kernel); }));
      });
}

} // namespace
} // namespace tilecheck::python

// NOLINTNEXTLINE(performance-unnecessary-value-param)
NB_MODULE(_native, module) { tilecheck::python::define(module); }
