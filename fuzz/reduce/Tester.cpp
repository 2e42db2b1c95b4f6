#include "fuzz/reduce/Tester.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/ThreadPool.h"
#include "llvm/Support/xxhash.h"

namespace tilecheck::reduce {
namespace {

std::string digestOf(const Trial &trial) {
  const Case &source = trial.source;
  std::string launch = concat(source.grid[0], " ", source.grid[1], " ", source.grid[2], " ",
                              source.firstStage, jsonText(toJson(source.options)),
                              llvm::join(trial.passes.only, " "), " ", trial.limit.count());
  for (const CaseArgument &argument : source.arguments) {
    if (const auto *address = std::get_if<CaseArgument::Address>(&argument.value))
      launch += concat(" @", source.findBuffer(address->buffer).value_or(0), "+", address->offset);
    else if (const auto *number = std::get_if<Number>(&argument.value))
      launch += " " + spell(*number);
  }
  for (const Buffer &buffer : source.buffers) {
    auto [low, high] = llvm::xxh3_128bits(
        {reinterpret_cast<const uint8_t *>(buffer.bytes.data()), buffer.bytes.size()});
    launch += concat(" ", buffer.bytes.size(), " ", low, " ", high);
  }
  llvm::BLAKE3 hash;
  hash.update(launch);
  hash.update(source.kernelText);
  return llvm::toStringRef(hash.final()).str();
}

} // namespace

Result<std::vector<std::optional<Reproduction>>> Tester::testAll(std::span<const Trial> trials) {
  std::vector<std::optional<Reproduction>> reproductions;
  llvm::DefaultThreadPool pool(llvm::hardware_concurrency(probes.size()));
  for (size_t start = 0; start < trials.size(); start += probes.size()) {
    std::vector<std::shared_future<Outcome>> running;
    for (auto [probe, trial] : llvm::zip(probes, trials.subspan(start)))
      running.push_back(pool.async(&Probe::test, probe.get(), std::cref(trial)));
    tests += running.size();
    for (std::shared_future<Outcome> &each : running)
      reproductions.push_back(TILECHECK_GET(each.get()));
  }
  return reproductions;
}

Result<std::optional<Tester::Success>>
Tester::findFirst(size_t count, llvm::function_ref<std::optional<Trial>(size_t)> make) {
  struct Job {
    size_t index;
    Trial trial;
    std::string digest;
    /// Not valid if the answer is known already.
    std::shared_future<Outcome> outcome;
    Probe *probe = nullptr;
  };
  // A queue of running jobs, whose answers are read in the order in which they were made.
  std::list<Job> queue;
  // Declared after the queue, so that an early return waits for the tests before their trials go.
  llvm::DefaultThreadPool pool(llvm::hardware_concurrency(probes.size()));
  std::vector<Probe *> idle;
  idle.reserve(probes.size());
  for (const std::unique_ptr<Probe> &probe : probes)
    idle.push_back(probe.get());
  std::optional<Success> success;
  auto settle = [&]() -> Status {
    Job &job = queue.front();
    if (job.probe) {
      known[job.digest] = TILECHECK_GET(job.outcome.get());
      idle.push_back(job.probe);
    }
    if (std::optional<Reproduction> &reproduction = known[job.digest]; reproduction && !success)
      success = Success{job.index, std::move(job.trial),
                        std::exchange(reproduction, std::nullopt).value()};
    queue.pop_front();
    return {};
  };

  for (size_t index = 0; index < count && !success; ++index) {
    std::optional<Trial> trial = make(index);
    if (!trial)
      continue;
    std::string digest = digestOf(*trial);
    auto entry = known.find(digest);
    bool isNew = entry == known.end();
    if (!isNew && !entry->second)
      continue;
    while (!queue.empty() && !success && (idle.empty() || !isNew))
      TILECHECK_TRY(settle());
    if (success)
      break;
    Job &job = queue.emplace_back(Job{index, std::move(*trial), std::move(digest)});
    if (!isNew)
      break;
    known[job.digest];
    job.probe = idle.back();
    idle.pop_back();
    job.outcome = pool.async(&Probe::test, job.probe, std::cref(job.trial));
    ++tests;
  }
  while (!queue.empty())
    TILECHECK_TRY(settle());
  return success;
}

} // namespace tilecheck::reduce
