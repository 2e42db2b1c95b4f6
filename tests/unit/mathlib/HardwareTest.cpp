// Judges the functions, the instructions and the number formats by what a GPU computed.
#include "support/Text.h"
#include "tests/unit/mathlib/Harness.h"

#include "llvm/ADT/StringExtras.h"

#include <gtest/gtest.h>

namespace tilecheck::test {
namespace {

/// Fails the test once for a probe, with its first few faults.
class Faults {
public:
  explicit Faults(const Probe &probe) : probe(probe) {}
  Faults(const Faults &) = delete;
  Faults &operator=(const Faults &) = delete;
  ~Faults() {
    if (count != 0)
      ADD_FAILURE() << probe.text << " to " << nameOf(probe.resultTypes[0]) << ": "
                    << plural(count, "fault") << text;
  }

  void add(const Bits &operands, const std::string &fault) {
    if (++count > 12)
      return;
    text += "\n ";
    for (size_t i = 0; i < operands.size(); ++i)
      text += " " + show(operands[i], probe.operandTypes[i / probe.pack]);
    text += ": " + fault;
  }

private:
  const Probe &probe;
  size_t count = 0;
  std::string text;
};

void judge(const Probe &probe) {
  Subject subject = probe.subject();
  std::vector<Bits> operands = probe.operands();
  std::vector<Bits> recorded = probe.results();
  std::vector<Bits> computed = subject.evaluateArrays(operands, probe.lanes);
  Faults faults(probe);
  for (size_t first = 0; first < probe.lanes; first += probe.pack) {
    Bits values = gather(operands, first, probe.pack);
    std::vector<Legal> bounds = subject.boundAt(values);
    for (size_t i = 0; i < bounds.size(); ++i) {
      Scalar type = subject.resultType(i);
      uint64_t gpu = recorded[i / probe.pack][first + i % probe.pack];
      uint64_t ours = computed[i / probe.pack][first + i % probe.pack];
      if (!allows(bounds[i], gpu, type) || !allows(bounds[i], ours, type))
        faults.add(values, concat("the GPU gave ", show(gpu, type), " and evaluate ",
                                  show(ours, type), ", bound ", show(bounds[i])));
    }
  }
}

TEST(Hardware, EveryResultIsLegal) {
  ASSERT_FALSE(recordedProbes().empty());
  for (const Probe &probe : recordedProbes())
    if (!probe.isConversion())
      judge(probe);
}

// The emulator runs these, so for them a legal result is not enough.
TEST(Hardware, ExactInstructionsGiveTheSameBits) {
  for (const Probe &probe : recordedProbes()) {
    auto has = [&](const char *word) { return probe.text.find(word) != std::string::npos; };
    bool mayBeFused = has("; add.") || has("; sub.");
    if (probe.constraints.empty() || has("approx") || has(".full") || mayBeFused)
      continue;
    std::vector<Bits> operands = probe.operands();
    std::vector<Bits> computed = probe.subject().evaluateArrays(operands, probe.lanes);
    std::vector<Bits> recorded = probe.results();
    Faults faults(probe);
    for (size_t i = 0; i < recorded.size(); ++i)
      for (size_t lane = 0; lane < probe.lanes; ++lane)
        if (computed[i][lane] != recorded[i][lane])
          faults.add(gather(operands, lane - lane % probe.pack, probe.pack),
                     concat("the GPU gave the bits ", llvm::utohexstr(recorded[i][lane]), ", not ",
                            llvm::utohexstr(computed[i][lane])));
  }
}

TEST(Hardware, ConversionsRoundAndSaturateAsTheFormatsSay) {
  for (const Probe &probe : recordedProbes()) {
    if (!probe.isConversion())
      continue;
    Scalar from = probe.operandTypes[0];
    Scalar to = probe.resultTypes[0];
    Rounding rounding = probe.text.ends_with("rtz") ? Rounding::TowardZero : Rounding::NearestEven;
    Overflow overflow = isFloat8(to) ? Overflow::Saturate : Overflow::Standard;
    Bits operands = probe.operands()[0];
    Bits results = probe.results()[0];
    Faults faults(probe);
    for (size_t lane = 0; lane < probe.lanes; ++lane) {
      double expected = roundTo(decodeFloat(operands[lane], from), to, rounding, overflow);
      if (!allows(Interval::point(expected), results[lane], to))
        faults.add({operands[lane]},
                   concat("the GPU gave ", show(results[lane], to), ", not ", expected));
    }
  }
}

} // namespace
} // namespace tilecheck::test
