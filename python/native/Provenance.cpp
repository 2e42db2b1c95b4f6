// Where an element came from.
#include "interp/provenance/Tape.h"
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

} // namespace

void defineProvenance(nb::module_ &module) { module.def("last_write", &lastWrite); }

} // namespace tilecheck::python
