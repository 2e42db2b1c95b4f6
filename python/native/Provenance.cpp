// Where an element came from.
#include "interp/provenance/Provenance.h"

#include "case/TensorFile.h"
#include "interp/lower/Lower.h"
#include "python/native/Bindings.h"

namespace tilecheck::python {
namespace {

provenance::Runner runnerOf(const Kernel &kernel) {
  return [&](Launch &launch, RunSettings settings) {
    settings.progress = [](uint64_t, uint64_t) {
      nb::gil_scoped_acquire held;
      return !PyErr_Occurred() && PyErr_CheckSignals() == 0;
    };
    return kernel.run(launch, std::move(settings));
  };
}

RunSettings settingsFor(uint64_t maxSteps) {
  return maxSteps ? RunSettings{.maxSteps = maxSteps} : RunSettings{};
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
  provenance::Tape tape(plan, {addressIn(launch, buffer, offset, 1)});
  Status status =
      withoutGil([&] { return tape.record(runnerOf(kernel), launch, settingsFor(maxSteps)); });
  if (PyErr_Occurred())
    throw nb::python_error();
  if (!status)
    throw Refusal{status.failure()};
  if (tape.writes.empty())
    return nb::none();
  provenance::WrittenLane last = tape.writesTo(tape.request.address, 1, tape.writes.size()).back();
  const Instruction &write = plan.code[last.write->label];
  const Site &site = plan.sites[write.site];
  return nb::make_tuple(
      placeOf(site.place()), site.op, programId(last.write->program, grid),
      provenance::coordinatesOf(last.index, plan.registers[write.operands[0]].shape));
}

using provenance::Provenance;

Result<Provenance> find(const Kernel &kernel, const Launch &launch, Place place, Scalar type,
                        uint64_t maxSteps) {
  Outline outline;
  if (TILECHECK_GET(planKernel(kernelOf(kernel.source), &outline)).code.size() !=
      kernel.plan.code.size())
    return inconclusive("", "the kernel's ops cannot be matched with its source");
  debug::Sources sources;
  sources.add(kernel.source.kernelPath, kernel.source.kernelText);
  debug::Listing listing(kernel.plan, std::move(outline), sources);
  llvm::SmallBitVector roots(kernel.mayBeWritten.size());
  for (size_t parameter = 0; parameter < roots.size(); ++parameter)
    roots[parameter] = kernel.mayBeWritten[parameter];
  return findProvenance(listing, runnerOf(kernel), launch, settingsFor(maxSteps),
                        provenance::elementAt(place, type, roots, kernel.plan.signature, launch));
}

Provenance provenanceOf(const Kernel &kernel, const Grid &grid,
                        const std::vector<BufferFields> &buffers, const nb::list &arguments,
                        size_t buffer, size_t offset, std::string_view dtype, uint64_t maxSteps) {
  Launch launch = bindLaunch(kernel, grid, buffers, arguments);
  const Dtype *found = findDtype(dtype);
  Scalar type = found ? found->type : Scalar::I8;
  Place place = Memory::placeOf(addressIn(launch, buffer, offset, byteWidth(type)));
  Result<Provenance> result =
      withoutGil([&] { return find(kernel, launch, place, type, maxSteps); });
  if (PyErr_Occurred())
    throw nb::python_error();
  return orRefuse(std::move(result));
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
