// What the campaign asks of a job, and what it hears back.
#pragma once

#include "fuzz/campaign/Record.h"

#include <set>

namespace tilecheck::campaign {

/// Failures that need only be counted: those with this signature, in programs that have all of the
/// fingerprint's traits.
struct Settled {
  BugSignature signature;
  std::string fingerprint;

  static auto members(auto &all) { return std::tie(all.signature, all.fingerprint); }
};

struct Task {
  uint64_t seed = 0;
  /// The case to reduce. If it is empty, the seed's program is to be tested.
  std::string input;
  /// Where to write the case of a failure, or the reduced one.
  std::string output;

  // For a test.
  std::vector<Settled> settled;
  /// Whether a slow compiler may be given the full time.
  bool waitsForCompiler = true;

  // For a reduction: the failure to keep.
  Ending verdict = Ending::Crash;
  Against against = Against::Passes;
  BugSignature signature;

  bool isReduction() const { return !input.empty(); }

  static auto members(auto &all) {
    return std::tie(all.seed, all.input, all.output, all.settled, all.waitsForCompiler, all.verdict,
                    all.against, all.signature);
  }
};

struct Outcome {
  /// After a reduction, anything but the task's verdict means that it failed.
  Ending verdict = Ending::Agree;
  /// For all but `agree`, `mismatch` and `crash`: the cause.
  std::string message;
  /// Why the emulator could not serve a program for its targets, so that the passes had to.
  std::string unemulated;
  /// If set, nothing can be tested on this machine, and the task does not count.
  bool isFatal = false;

  BugSignature signature;
  std::string pass;
  std::optional<Against> against;
  /// Whether the failure showed again, and its case is in the task's output.
  bool hasCase = false;
  /// Of the reduced kernel.
  std::string fingerprint;
  bool isCutShort = false;

  std::string target;
  uint64_t launches = 0;
  uint64_t size = 0;
  std::vector<std::string> ops;
  std::vector<std::string> traits;
  std::vector<std::string> features;
  Counts passesRun;
  Counts passesChanged;
  Counts passesUnobserved;

  double tritonSeconds = 0;
  double ownSeconds = 0;
  /// Spent on giving a slow compiler the full time.
  double waitingSeconds = 0;

  bool isBug() const { return verdict == Ending::Mismatch || verdict == Ending::Crash; }

  static auto members(auto &all) {
    return std::tie(all.verdict, all.message, all.unemulated, all.isFatal, all.signature, all.pass,
                    all.against, all.hasCase, all.fingerprint, all.isCutShort, all.target,
                    all.launches, all.size, all.ops, all.traits, all.features, all.passesRun,
                    all.passesChanged, all.passesUnobserved, all.tritonSeconds, all.ownSeconds,
                    all.waitingSeconds);
  }
};

} // namespace tilecheck::campaign
