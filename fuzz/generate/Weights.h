// How often each feature, target and rule is drawn.
#pragma once

#include "fuzz/generate/Profile.h"

#include <span>
#include <string_view>

namespace tilecheck::generate {

class TextDraft;

enum class WorksIn : uint8_t { TTIR, TTIRAndTTGIR };

struct FeatureWeight {
  Feature feature;
  std::string_view name;
  /// Of the programs that have it.
  unsigned percent;
  WorksIn worksIn = WorksIn::TTIR;
  Feature needs = Feature::Arithmetic;
};

struct TargetWeight {
  std::string_view name;
  unsigned weight;
};

struct RuleWeight {
  void (*rule)(TextDraft &);
  Feature feature;
  /// At the top of the kernel, and inside a region.
  unsigned weight, innerWeight;
};

std::span<const FeatureWeight> featureWeights();
std::span<const TargetWeight> targetWeights();
std::span<const RuleWeight> ruleWeights();

} // namespace tilecheck::generate
