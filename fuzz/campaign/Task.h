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

  static void list(auto &value, auto &&field) {
    field("signature", value.signature);
    field("fingerprint", value.fingerprint);
  }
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

  static void list(auto &value, auto &&field) {
    field("seed", value.seed);
    field("input", value.input);
    field("output", value.output);
    field("settled", value.settled);
    field("patient", value.waitsForCompiler);
    field("verdict", value.verdict);
    field("against", value.against);
    field("signature", value.signature);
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

  static void list(auto &value, auto &&field) {
    field("verdict", value.verdict);
    field("message", value.message);
    field("unemulated", value.unemulated);
    field("fatal", value.isFatal);
    field("signature", value.signature);
    field("pass", value.pass);
    field("against", value.against);
    field("has_case", value.hasCase);
    field("fingerprint", value.fingerprint);
    field("cut_short", value.isCutShort);
    field("target", value.target);
    field("launches", value.launches);
    field("size", value.size);
    field("ops", value.ops);
    field("traits", value.traits);
    field("features", value.features);
    field("run", value.passesRun);
    field("changed", value.passesChanged);
    field("unobserved", value.passesUnobserved);
    field("triton_seconds", value.tritonSeconds);
    field("own_seconds", value.ownSeconds);
    field("waiting_seconds", value.waitingSeconds);
  }
};

} // namespace tilecheck::campaign
