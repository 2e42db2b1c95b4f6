#include "compiler/gpu/GuardedMemory.h"

#include "support/Text.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <random>

namespace tilecheck {
namespace {

enum class Side : uint8_t { Before, After };

/// Each band has its own noise, so that a copy from one band to another shows as well. No byte is
/// zero, the likeliest stray value.
std::vector<std::byte> bandPattern(size_t allocation, Side side) {
  std::minstd_rand noise(2 * allocation + static_cast<size_t>(side) + 1);
  std::vector<std::byte> pattern(GuardedMemory::bandBytes);
  std::ranges::generate(pattern, [&] { return static_cast<std::byte>(0x80 + noise() % 0x7f); });
  return pattern;
}

} // namespace

Result<DeviceAddress> GuardedMemory::add(std::string name, std::span<const std::byte> content) {
  DeviceAddress start =
      TILECHECK_GET(driver.allocate(content.size() + 2 * bandBytes + Buffer::alignment));
  DeviceAddress base = llvm::alignTo(start + bandBytes, Buffer::alignment);
  TILECHECK_TRY(driver.upload(base - bandBytes, bandPattern(allocations.size(), Side::Before)));
  TILECHECK_TRY(driver.upload(base + content.size(), bandPattern(allocations.size(), Side::After)));
  if (!content.empty())
    TILECHECK_TRY(driver.upload(base, content));
  allocations.push_back({std::move(name), base, content.size()});
  return base;
}

Status GuardedMemory::checkBands() const {
  std::vector<std::byte> found(bandBytes);
  for (size_t index = 0; index < allocations.size(); ++index) {
    const auto &[name, base, size] = allocations[index];
    for (Side side : {Side::After, Side::Before}) {
      int64_t offset = side == Side::After ? static_cast<int64_t>(size) : -int64_t{bandBytes};
      TILECHECK_TRY(driver.download(found, base + offset));
      auto damage = std::ranges::mismatch(found, bandPattern(index, side)).in1;
      if (damage != found.end())
        return Failure{Failure::Kind::Crash,
                       concat("the kernel wrote outside ", name, " on the GPU: at byte ",
                              offset + (damage - found.begin()), " of its ", size)};
    }
  }
  return {};
}

} // namespace tilecheck
