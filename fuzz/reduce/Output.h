// The folder that a reduction leaves.
#pragma once

#include "fuzz/reduce/Probe.h"
#include "oracle/check/Expectation.h"

namespace tilecheck::reduce {

inline constexpr const char *reportFileName = "report.md";
/// The buffers that the emulator changed. A case's outputs.safetensors is for hardware alone.
inline constexpr const char *emulatedFileName = "emulated.safetensors";

/// What a reduction has come to.
struct Summary {
  /// As for a finding.
  std::optional<Against> against;
  Case source;
  Reproduction reproduction;
  uint64_t opsBefore = 0;
  uint64_t opsAfter = 0;
  /// The shortest list that still fails, if a pass is guilty.
  std::vector<Trace::Step> passes;
  /// Whether the guilty pass alone fails on the IR before it.
  bool failsAlone = false;
  /// Empty if no Triton took part.
  std::string triton;
  double hangSeconds = 0;
  size_t tests = 0;
  Seconds duration{0};
  /// Whether the search ran out of time.
  bool isCutShort = false;
};

/// Success if `folder` is new, empty, or that of an earlier reduction, and is no part of `input`.
Status checkFolder(const std::string &folder, const Case &input);

/// Writes the case with its outputs, finding.json, and the IR around the guilty pass or the code.
Status writeReproduction(const std::string &folder, std::optional<Against> against, Case source,
                         const Reproduction &reproduction);

/// The same, in the place of the files that describe an earlier case.
Status writeBest(const std::string &folder, const Finding &finding, const Case &source,
                 const Reproduction &reproduction);

/// The same, and then the reproducer and the report.
Status writeResult(const std::string &folder, const Finding &finding, const Summary &summary);

/// What finding.json holds.
json::Object findingFields(std::optional<Against> against, const Case &source,
                           const Verdict &verdict);

// Report.cpp and Repro.cpp. `beforeName` is the file that holds the guilty pass's input.
std::string reportText(const Finding &finding, const Summary &summary,
                       const std::string &beforeName);
std::string reproText(const Finding &finding, const Summary &summary);

} // namespace tilecheck::reduce
