#include "fuzz/generate/Profile.h"

#include "fuzz/generate/Generate.h"
#include "fuzz/generate/Weights.h"
#include "support/Text.h"

#include <bit>

namespace tilecheck::generate {
namespace {

const FeatureWeight *findFeature(const std::string &name) {
  for (const FeatureWeight &weight : featureWeights())
    if (weight.name == name)
      return &weight;
  return nullptr;
}

void drawFeatures(Profile &profile, Random &random, const Settings &settings) {
  auto set = [&](Feature feature) { profile.features.set(static_cast<size_t>(feature)); };
  for (const FeatureWeight &weight : featureWeights())
    if (random.percent(weight.percent) && settings.features.empty())
      set(weight.feature);
  for (const std::string &name : settings.features)
    set(findFeature(name)->feature);
  set(Feature::Arithmetic);
  for (const FeatureWeight &weight : featureWeights())
    if (profile.has(weight.feature))
      set(weight.needs);
  if (profile.has(Feature::Layouts))
    for (const FeatureWeight &weight : featureWeights())
      if (weight.worksIn == WorksIn::TTIR)
        profile.features.reset(static_cast<size_t>(weight.feature));
}

void drawTarget(Profile &profile, Random &random, const Settings &settings) {
  bool needsHopper = profile.has(Feature::Specialization) || profile.has(Feature::Clusters);
  std::string_view drawn = needsHopper ? random.oneOf({"cuda:90", "cuda:100"})
                                       : random.pickWeighted(targetWeights()).name;
  profile.target = *parseTarget(settings.target.empty() ? drawn : settings.target);
}

void drawOptions(Profile &profile, Random &random, const Settings &settings) {
  auto &options = profile.options;
  options["num_warps"] = random.oneOf({1, 2, 4, 4, 4, 4, 4, 8, 8});
  // Triton splits only a warp group of four.
  if (profile.has(Feature::Specialization) && random.percent(80))
    options["num_warps"] = 4;
  options["num_stages"] =
      profile.isAmd() ? random.oneOf({1, 2, 2, 2, 3}) : random.oneOf({1, 2, 3, 3, 3, 4});
  if (random.percent(20))
    options["enable_fp_fusion"] = 0;
  if (profile.has(Feature::Clusters) && !profile.isAmd() && profile.target.info().maxCtas > 1)
    options["num_ctas"] = random.oneOf({2, 2, 4});
  if (profile.isAmd() && profile.has(Feature::Dots) && profile.target.info().mfmaVersion) {
    if (random.percent(30))
      options["matrix_instr_nonkdim"] = random.oneOf({16, 32});
    if (profile.target.info().mfmaVersion == 3 && random.percent(20))
      options["kpack"] = 2;
    if (random.percent(10))
      profile.scheduleHint = "attention";
  }
  for (const auto &[name, value] : settings.options)
    if (std::optional<int64_t> number = value.getAsInteger())
      options[name] = *number;
}

void drawSizes(Profile &profile, Random &random) {
  bool hasDots = profile.has(Feature::Dots) || profile.has(Feature::ScaledDots);
  profile.grid[0] = hasDots ? random.oneOf({1, 2, 2}) : random.oneOf({1, 2, 2, 3, 3, 4});
  if (profile.grid[0] <= 2 && random.percent(12))
    profile.grid[random.between(1, 2)] = 2;
  for (int count = 0; count < 3; ++count)
    profile.sizes.push_back(hasDots ? random.oneOf({16, 32, 32, 64, 64, 64, 128})
                                    : random.oneOf({1, 2, 4, 8, 8, 16, 16, 32, 32, 64, 128, 256}));
  using enum Scalar;
  profile.types = {random.oneOf({F32, F32, F32, F16, BF16}), random.oneOf({F32, I32, I32})};
  if (profile.has(Feature::Conversions) || random.percent(30))
    profile.types.push_back(random.oneOf({I8, I16, I64, I64, F16, BF16, F64}));
  profile.length = random.between(45, 110);
}

} // namespace

std::vector<Scalar> Profile::float8Types() const {
  using enum Scalar;
  std::vector<Scalar> formats;
  if (target.info().has(TargetInfo::F8Fnuz))
    formats = {F8E4M3FNUZ, F8E5M2FNUZ};
  if (target.info().has(TargetInfo::F8E4M3FN))
    formats.push_back(F8E4M3FN);
  formats.push_back(F8E5M2);
  return formats;
}

Status check(const Settings &settings) {
  if (!settings.target.empty())
    TILECHECK_TRY(parseTarget(settings.target));
  for (const std::string &name : settings.features) {
    if (findFeature(name))
      continue;
    std::string names;
    for (const FeatureWeight &weight : featureWeights())
      names += concat(names.empty() ? "" : ", ", weight.name);
    return badInput("--features", concat("`", name, "` is not a feature; they are ", names));
  }
  if (auto warps = settings.options.find("num_warps"); warps != settings.options.end()) {
    int64_t count = warps->second.getAsInteger().value_or(0);
    if (count < 1 || count > 32 || !std::has_single_bit(static_cast<uint64_t>(count)))
      return badInput("--option", "num_warps must be a power of two from 1 to 32");
  }
  return {};
}

Profile drawProfile(Random &random, const Settings &settings) {
  Profile profile;
  drawFeatures(profile, random, settings);
  drawTarget(profile, random, settings);
  drawOptions(profile, random, settings);
  drawSizes(profile, random);
  return profile;
}

} // namespace tilecheck::generate
