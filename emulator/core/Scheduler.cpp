#include "emulator/core/Scheduler.h"

#include "support/Text.h"

#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLExtras.h"

namespace tilecheck::emulator {
namespace {

/// For the registers and memories of the clusters that have started and not finished.
constexpr uint64_t maxResidentBytes = uint64_t{1} << 30;

/// For the releases and acquires of a launch.
constexpr uint64_t maxHandoverBytes = uint64_t{1} << 30;
/// When clusters are interleaved: how many start together, how many turns one may be held back for,
/// and how often they may go round and change memory before more are started.
constexpr size_t interleavedClusters = 8;
constexpr unsigned interleavedTurns = 16;
constexpr unsigned interleavedPatience = 16;

uint64_t bytesOfCluster(const Program &program, const Configuration &configuration) {
  return configuration.blocksPerCluster() *
         (program.bytesOfBlock(configuration.threads) +
          uint64_t{configuration.threads} * program.localBytes + 5 * configuration.sharedBytes);
}

} // namespace

Status Progress::report(uint64_t finishedClusters) const {
  if (!configuration.progress ||
      configuration.progress(finishedClusters, configuration.clusterCount()))
    return {};
  return inconclusive("", "the run was interrupted");
}

Scheduler::Scheduler(Device &device)
    : device(device),
      maxResident(device.claims
                      ? 1
                      : maxResidentBytes / bytesOfCluster(device.program, device.configuration)) {
  device.cancelCluster = [this]() -> std::optional<uint32_t> {
    if (unstarted == 0)
      return std::nullopt;
    --unstarted;
    ++finished;
    std::deque<uint32_t> wanted;
    return pick(wanted);
  };
}

Status Scheduler::checkSize(const Program &program, const Configuration &configuration) {
  if (bytesOfCluster(program, configuration) > maxResidentBytes)
    return inconclusive(program.path, "a block's registers take more than the limit of 1 GiB");
  return {};
}

Status Scheduler::run(uint64_t first, uint64_t end, llvm::function_ref<Status()> check) {
  next = first;
  unstarted = end - first;
  while (!resident.empty() ||
         admit(device.configuration.interleavesBlocks ? interleavedClusters : 1))
    TILECHECK_TRY(runEach(check));
  return {};
}

/// Says whether it started any.
bool Scheduler::admit(size_t count) {
  size_t before = resident.size();
  const Rivals &rivals = device.configuration.rivals;
  std::deque<uint32_t> wanted;
  for (; count > 0 && unstarted != 0 && resident.size() < maxResident; --count, --unstarted) {
    if (spare.empty())
      spare.emplace_back(device);
    resident.splice(resident.end(), spare, spare.begin());
    uint32_t number = pick(wanted);
    resident.back().start(number);
    for (auto each = rivals.lower_bound({number, 0});
         each != rivals.end() && each->first.first == number; ++each)
      wanted.push_back(each->second);
    states = {};
  }
  return resident.size() != before;
}

/// The first of `wanted` that has not started, or else the lowest that has not.
uint32_t Scheduler::pick(std::deque<uint32_t> &wanted) {
  for (; !wanted.empty(); wanted.pop_front())
    if (wanted.front() >= next && startedEarly.insert(wanted.front()).second)
      return wanted.front();
  while (startedEarly.erase(next))
    ++next;
  return next++;
}

/// A cluster that may have got its turn is held back, so that the others come to theirs meanwhile,
/// however much they have to do first. The last that was held back goes on first.
Status Scheduler::interleave() {
  llvm::SmallVector<Cluster *> holders;
  for (unsigned turn = 0; turn < interleavedTurns; ++turn) {
    bool isAnyBusy = false;
    for (Cluster &cluster : llvm::reverse(resident)) {
      if (llvm::is_contained(holders, &cluster))
        continue;
      uint64_t takes = device.takes;
      uint64_t polls = device.polls;
      TILECHECK_TRY(cluster.run());
      if (device.takes != takes)
        holders.push_back(&cluster);
      else
        isAnyBusy |= device.polls == polls && !cluster.hasFinished();
    }
    if (holders.empty() || device.record.instructions > device.configuration.maxInstructions)
      break;
    if (!isAnyBusy)
      holders.pop_back();
  }
  return {};
}

Status Scheduler::runEach(llvm::function_ref<Status()> check) {
  uint64_t changes = device.changes;
  uint64_t polls = device.polls;
  size_t count = resident.size();
  bool interleaves = device.configuration.interleavesBlocks;
  TILECHECK_TRY(interleaves ? interleave() : Status());
  for (auto cluster = resident.begin(); cluster != resident.end();) {
    TILECHECK_TRY(interleaves ? Status() : cluster->run());
    if (device.handovers.bytes() > maxHandoverBytes)
      return inconclusive(
          device.program.path,
          concat("the ", device.program.language,
                 "'s releases and acquires take more than the emulator's limit of 1 GiB"));
    if (device.record.instructions > device.configuration.maxInstructions)
      return inconclusive(device.program.path,
                          concat("the ", device.program.language,
                                 " did not end within the emulator's limit of ",
                                 device.configuration.maxInstructions, " instructions"));
    if (auto ran = cluster++; ran->hasFinished()) {
      spare.splice(spare.begin(), resident, ran);
      ++finished;
    }
    TILECHECK_TRY(check());
  }
  // More clusters at a lock that is being passed round would only spin.
  bool isPatient = interleaves && device.changes != changes && ++rounds % interleavedPatience != 0;
  if (resident.size() == count && device.polls != polls && !isPatient && admit(count))
    return {};
  if (resident.size() == count && device.changes == changes)
    return checkProgress();
  states = {};
  return {};
}

/// Clusters that come back to a state, with global memory unchanged, will do so for ever.
Status Scheduler::checkProgress() {
  llvm::hash_code state = 0;
  for (Cluster &cluster : resident)
    state = llvm::hash_combine(state, cluster.fingerprint());
  std::optional<uint64_t> reads = states.add(state, device.reads);
  if (reads && llvm::any_of(resident, std::mem_fn(&Cluster::hasDiverged)) &&
      !std::exchange(device.lanesTakeTurns, true)) {
    states = {};
    return {};
  }
  if (!reads || (*reads != 0 && admit(resident.size())))
    return {};
  if (*reads != 0 && unstarted != 0)
    return inconclusive(device.program.path,
                        concat("the blocks wait for each other, and the emulator holds only ",
                               resident.size() * device.configuration.blocksPerCluster(),
                               " of them at once"));
  return resident.front().describeDeadlock("it repeats itself, and nothing changes");
}

} // namespace tilecheck::emulator
