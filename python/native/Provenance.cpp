// Where an element came from.
#include "interp/provenance/Provenance.h"

#include "case/TensorFile.h"
#include "interp/lower/Lower.h"
#include "python/native/Bindings.h"

#include <future>

namespace tilecheck::python {
namespace {

/// Calls `work` with a runner, on a thread of its own. A thread keeps the memory of its tiles, and
/// those of a tape would count against the limit of later launches.
auto replaying(const Kernel &kernel, const auto &work) {
  std::atomic<bool> goesOn = true;
  provenance::Runner run = [&](Launch &launch, RunSettings settings) {
    settings.progress = [&](uint64_t, uint64_t) { return goesOn.load(); };
    return kernel.run(launch, std::move(settings));
  };
  auto result = std::async(std::launch::async, [&] { return work(run); });
  auto wait = [&] { return result.wait_for(std::chrono::milliseconds(20)); };
  while (withoutGil(wait) != std::future_status::ready)
    goesOn = goesOnUnlessInterrupted(0, 0);
  if (!goesOn)
    throw nb::python_error();
  return result.get();
}

int64_t addressIn(const Launch &launch, size_t buffer, size_t offset, size_t size) {
  size_t length = buffer < launch.buffers.size() ? launch.buffers[buffer].bytes.size() : 0;
  if (offset >= length || size > length - offset)
    throw nb::index_error("no buffer of the launch has these bytes");
  return Memory::addressOf({static_cast<uint32_t>(buffer), offset});
}

nb::object lastWrite(const Kernel &kernel, const Grid &grid,
                     const std::vector<BufferFields> &buffers, const nb::list &arguments,
                     size_t buffer, size_t offset, uint64_t maxSteps) {
  Launch launch = bindLaunch(kernel, grid, buffers, arguments);
  const Plan &plan = kernel.plan;
  int64_t address = addressIn(launch, buffer, offset, 1);
  using Found = std::optional<std::tuple<Label, uint32_t, uint32_t>>;
  Found last = orRefuse(replaying(kernel, [&](const provenance::Runner &run) -> Result<Found> {
    provenance::Tape tape(plan, {address});
    TILECHECK_TRY(tape.record(run, launch, settingsFor(maxSteps)));
    if (tape.writes.empty() || tape.isFull)
      return Found();
    provenance::WrittenLane lane = tape.writesTo(address, 1, tape.writes.size()).back();
    return Found({lane.write->label, lane.write->program, lane.index});
  }));
  if (!last)
    return nb::none();
  auto [label, program, index] = *last;
  const Instruction &write = plan.code[label];
  const Site &site = plan.sites[write.site];
  return nb::make_tuple(placeOf(site.place()), site.op, programId(program, grid),
                        provenance::coordinatesOf(index, plan.registers[write.operands[0]].shape));
}

using provenance::Provenance;

Result<Provenance> find(const Kernel &kernel, const provenance::Runner &run, const Names &names,
                        const Launch &launch, Place place, Scalar type, uint64_t maxSteps) {
  Outline outline;
  if (TILECHECK_GET(planKernel(kernelOf(kernel.source), &outline)).code.size() !=
      kernel.plan.code.size())
    return inconclusive("", "the kernel's ops cannot be matched with its source");
  debug::Sources sources;
  sources.add(kernel.source.kernelPath, kernel.source.kernelText);
  Plan plan = withNames(kernel.plan, names);
  debug::Listing listing(plan, std::move(outline), sources);
  llvm::SmallBitVector roots(kernel.mayBeWritten.size());
  for (size_t parameter = 0; parameter < roots.size(); ++parameter)
    roots[parameter] = kernel.mayBeWritten[parameter];
  return findProvenance(listing, run, launch, settingsFor(maxSteps),
                        provenance::elementAt(place, type, roots, plan.signature, launch));
}

Provenance provenanceOf(const Kernel &kernel, const Grid &grid,
                        const std::vector<BufferFields> &buffers, const nb::list &arguments,
                        const Names &names, size_t buffer, size_t offset, std::string_view dtype,
                        uint64_t maxSteps) {
  Launch launch = bindLaunch(kernel, grid, buffers, arguments);
  const Dtype *found = findDtype(dtype);
  Scalar type = found ? found->type : Scalar::I8;
  Place place = Memory::placeOf(addressIn(launch, buffer, offset, byteWidth(type)));
  return orRefuse(replaying(kernel, [&](const provenance::Runner &run) {
    return find(kernel, run, names, launch, place, type, maxSteps);
  }));
}

nb::list inputsOf(const Provenance &found) {
  nb::list inputs;
  auto add = [&](const provenance::Element &element, const provenance::Contents &contents) {
    if (contents.initial)
      inputs.append(nb::make_tuple(decode(element.text()), element.place.buffer,
                                   element.place.offset, byteWidth(element.type),
                                   contents.initial->bits, contents.initial->number()));
  };
  if (!found.omission)
    add(found.element, found.contents);
  for (const provenance::Entry &entry : found.chain)
    for (const provenance::Note &note : entry.notes)
      if (const auto *loaded = std::get_if<provenance::Loaded>(&note))
        add(loaded->element, loaded->contents);
  return inputs;
}

} // namespace

void defineProvenance(nb::module_ &module) {
  module.def("last_write", &lastWrite);
  module.def("provenance_of", &provenanceOf);
  nb::class_<Provenance>(module, "Provenance")
      .def_prop_ro("bits", [](const Provenance &found) { return found.value.bits; })
      .def_prop_ro("is_written", [](const Provenance &found) { return !found.omission; })
      .def_prop_ro("is_outside_view",
                   [](const Provenance &found) { return found.element.isOutside; })
      .def_prop_ro("inputs", &inputsOf)
      .def_prop_ro("text", [](const Provenance &found) { return decode(textOf(found)); })
      .def("__str__", [](const Provenance &found) { return jsonText(toJson(found)); });
}

} // namespace tilecheck::python
