#include "interp/synthesize/Trial.h"

#include "case/InlineBuffer.h"
#include "interp/Handlers.h"
#include "interp/synthesize/Probe.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::inputs {
namespace {

/// How often a trial starts again with a pointer further into its buffer.
constexpr unsigned maxRestarts = 16;
/// What counts as a step of work outside the kernel.
constexpr uint64_t drawsPerStep = 8;
constexpr uint64_t bytesPerStep = 1024;

} // namespace

Trials::Trials(const Problem &problem, Limits limits)
    : problem(problem), limits(limits), executable(makeExecutable(problem.plan)),
      drawn(problem.uses.size()) {
  for (auto [label, handler] : llvm::enumerate(executable.handlers))
    if (handler && !problem.flow.isInBody(label))
      executable.intercept(label);
}

Observation Trials::run(Guess &guess, const TrialSettings &settings) {
  for (unsigned restarts = 0;; ++restarts) {
    Launch launch = emptyLaunch(guess);
    RunSettings run = problem.settings;
    run.maxSteps = limits.steps;
    run.print = nullptr;
    Probe probe(*this, guess, launch, run, settings);
    Observation seen = probe.observe();
    spentSteps += seen.steps - probe.savedSteps + problem.plan.code.size();
    for (const Buffer &buffer : launch.buffers)
      spentSteps += buffer.bytes.size() / bytesPerStep;
    if (!probe.shortfall || restarts == maxRestarts)
      return seen;
    auto [position, bytes] = *probe.shortfall;
    int64_t &lead = guess.leads[position];
    lead = std::max<int64_t>(2 * lead, llvm::alignTo(lead + bytes, Buffer::alignment));
  }
}

Launch Trials::emptyLaunch(const Guess &guess) const {
  Launch launch = problem.given;
  launch.grid = guess.grid;
  for (unsigned position : problem.missing.set_bits()) {
    Argument &argument = launch.arguments[position];
    if (const auto *fill = std::get_if<Fill>(&guess.values[position])) {
      launch.buffers[*argument.buffer].type = fill->type;
      argument.offset = guess.leads[position];
    } else if (const auto *number = std::get_if<Number>(&guess.values[position])) {
      Result<uint64_t> bits = encodeNumber(*number, problem.parameter(position).type);
      argument.bits = bits ? *bits : 0;
    }
  }
  return launch;
}

Launch Trials::launchOf(const Guess &guess, const std::vector<uint64_t> &extents) {
  Launch launch = emptyLaunch(guess);
  for (unsigned position : problem.missing.set_bits()) {
    const auto *fill = std::get_if<Fill>(&guess.values[position]);
    if (!fill)
      continue;
    size_t index = *launch.arguments[position].buffer;
    Buffer &buffer = launch.buffers[index];
    uint64_t bytes = llvm::alignTo(std::max<uint64_t>(extents[index], guess.leads[position] + 1),
                                   byteWidth(fill->type));
    extend(buffer, position, *fill, bytes);
    buffer.bytes.resize(bytes);
    buffer.shape = {static_cast<int64_t>(buffer.elementCount())};
  }
  return launch;
}

void Trials::extend(Buffer &buffer, size_t position, const Fill &fill, uint64_t bytes) {
  auto &[lastFill, contents] = drawn[position];
  if (lastFill != fill)
    contents = {};
  lastFill = fill;
  size_t width = byteWidth(fill.type);
  if (contents.size() < bytes) {
    uint64_t count = llvm::divideCeil(std::max<uint64_t>(bytes, 2 * contents.size()), width);
    Result<Buffer> made = makeInlineBuffer(problem.spell(position, fill, count),
                                           {.type = fill.type, .defaultSeed = position});
    // A type too narrow for the distribution gets zeros, which the search then turns down.
    contents = made ? std::move(made->bytes) : Bytes(count * width);
    spentSteps += count / drawsPerStep;
  }
  if (size_t kept = buffer.bytes.size(); kept < bytes) {
    buffer.bytes.resize(llvm::alignTo(bytes, width));
    std::copy_n(&contents[kept], buffer.bytes.size() - kept, &buffer.bytes[kept]);
  }
}

} // namespace tilecheck::inputs
