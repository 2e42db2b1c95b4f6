#include "fuzz/generate/Layouts.h"

#include <numeric>

namespace tilecheck::generate {
namespace {

/// `rank` powers of two whose product is `total`.
Shape factors(Random &random, int64_t total, size_t rank) {
  Shape sizes(rank, 1);
  size_t axis = random.below(rank);
  for (; total > 1; total /= 2) {
    if (random.percent(50))
      axis = random.below(rank);
    sizes[axis] *= 2;
  }
  return sizes;
}

Type withLayout(TextDraft &draft, Type type, const std::string &definition) {
  auto known = std::ranges::find(draft.aliases, definition);
  type.layout = concat("#layout", known - draft.aliases.begin());
  type.slices.clear();
  if (known == draft.aliases.end())
    draft.aliases.push_back(definition);
  return type;
}

std::string matrixLayout(TextDraft &draft, const Shape &shape) {
  Random &random = draft.random;
  const Profile &profile = draft.profile;
  Shape warps = factors(random, profile.warps(), 2);
  if (profile.isAmd()) {
    const char *instruction = random.oneOf({"32, 32, 8", "16, 16, 16"});
    return concat("#ttg.amd_mfma<{version = ", profile.target.info().mfmaVersion,
                  ", warpsPerCTA = [", commaList(warps), "], instrShape = [", instruction,
                  "], isTransposed = ", random.oneOf({"true", "false"}), "}>");
  }
  bool isGrouped = profile.target.capability() == 90 && profile.warps() >= 4 && shape[1] >= 8 &&
                   random.percent(60);
  Shape instruction{16, 8};
  if (isGrouped) {
    warps = factors(random, profile.warps() / 4, 2);
    warps[0] *= 4;
    instruction = {16, std::min<int64_t>(shape[1], random.oneOf({8, 16, 32, 64})), 16};
  }
  return concat("#ttg.nvidia_mma<{versionMajor = ", isGrouped ? 3 : 2,
                ", versionMinor = 0, warpsPerCTA = [", commaList(warps), "], instrShape = [",
                commaList(instruction), "]}>");
}

} // namespace

Type withBlockedLayout(TextDraft &draft, Type type) {
  Random &random = draft.random;
  Shape order(type.rank());
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  Shape perThread = factors(random, random.oneOf({1, 1, 2, 4, 4, 8}), type.rank());
  Shape threads = factors(random, draft.profile.warpSize(), type.rank());
  Shape warps = factors(random, draft.profile.warps(), type.rank());
  return withLayout(draft, std::move(type),
                    concat("#ttg.blocked<{sizePerThread = [", commaList(perThread),
                           "], threadsPerWarp = [", commaList(threads), "], warpsPerCTA = [",
                           commaList(warps), "], order = [", commaList(order), "]}>"));
}

Type withAnyLayout(TextDraft &draft, Type type) {
  Random &random = draft.random;
  if (type.rank() < 3 && random.percent(25)) {
    size_t axis = random.below(type.rank() + 1);
    type.shape.insert(type.shape.begin() + axis, 32);
    return withAnyLayout(draft, type).without(axis);
  }
  bool hasMatrixUnit = draft.profile.isAmd() ? draft.profile.target.info().mfmaVersion != 0
                                             : draft.profile.target.capability() >= 80;
  if (type.rank() == 2 && hasMatrixUnit && random.percent(35))
    return withLayout(draft, type, matrixLayout(draft, type.shape));
  return withBlockedLayout(draft, std::move(type));
}

} // namespace tilecheck::generate
