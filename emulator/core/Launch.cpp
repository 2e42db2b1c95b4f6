#include "emulator/core/Launch.h"

#include "emulator/core/Scheduler.h"
#include "emulator/core/SideBySide.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::emulator {
namespace {

constexpr uint32_t maxThreads = 1024;
constexpr uint64_t maxSharedBytes = 256 << 10;
constexpr uint32_t maxBlocksPerCluster = 16;

Status check(const Configuration &configuration, const Program &program) {
  if (configuration.threads == 0 || configuration.threads > maxThreads ||
      configuration.sharedBytes > maxSharedBytes)
    return inconclusive(program.path,
                        concat("no GPU holds a block of ", plural(configuration.threads, "thread"),
                               " with ", configuration.sharedBytes, " bytes of shared memory"));
  if (llvm::any_of(configuration.cluster,
                   [](uint32_t size) { return size > maxBlocksPerCluster; }) ||
      configuration.blocksPerCluster() - 1 >= maxBlocksPerCluster)
    return inconclusive(program.path, "a cluster must have 1 to 16 blocks");
  auto fits = [](const std::vector<std::byte> &value, uint32_t size) {
    return value.size() == size;
  };
  if (!std::ranges::equal(configuration.parameters, program.interface.parameterBytes, fits))
    return badInput(program.path, concat("the arguments do not fit the parameters of ",
                                         printable(program.interface.name)));
  return Scheduler::checkSize(program, configuration);
}

Result<Summary> runInOrder(const Program &program, const Configuration &configuration,
                           GlobalMemory &memory, Comparison comparison) {
  memory.reset(configuration.cores);
  Device device(program, configuration, memory, comparison);
  Scheduler scheduler(device);
  Progress progress(configuration);
  TILECHECK_TRY(scheduler.run(0, configuration.clusterCount(), [&] {
    return progress.isDue(device.record.instructions)
               ? progress.report(scheduler.finishedClusters())
               : Status();
  }));
  Summary summary = device.record.summarize(program);
  summary.mayHaveWaited = device.hasHandedOver || device.polls != 0;
  if (summary.mayHaveWaited)
    summary.rivals = std::move(device.rivals);
  return summary;
}

/// Whether a write that repeats a value could make the fault harmless.
bool isOfOrder(const Failure &failure) {
  return failure.kind == Failure::Kind::Crash &&
         llvm::is_contained(
             {Fault::Race, Fault::GlobalRace, Fault::MissingFence, Fault::UnfinishedAsyncWork},
             failure.signature.kind());
}

// Each way to run is slower than the one before, and decides what that one has left open.
Result<Summary> runQuickest(const Program &program, const Configuration &configuration,
                            GlobalMemory &memory) {
  if (!configuration.takesShortcuts)
    return runInOrder(program, configuration, memory, Comparison::OfAllWrites);
  if (configuration.clusterCount() > 1 && !configuration.interleavesBlocks && !program.readsTime) {
    if (std::optional<Summary> summary =
            TILECHECK_GET(runSideBySide(program, configuration, memory)))
      return std::move(*summary);
  }
  Result<Summary> summary =
      runInOrder(program, configuration, memory, Comparison::OfUnorderedWrites);
  if (summary || !isOfOrder(summary.failure()))
    return summary;
  return runInOrder(program, configuration, memory, Comparison::OfAllWrites);
}

} // namespace

Result<Summary> launch(const Program &program, const Configuration &configuration,
                       GlobalMemory &memory) {
  TILECHECK_TRY(check(configuration, program));
  for (;;)
    if (Result<Summary> summary = runQuickest(program, configuration, memory);
        !summary || !memory.expectWrites())
      return summary;
}

} // namespace tilecheck::emulator
