#include "support/Target.h"

#include "support/Assert.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace tilecheck {
namespace {

using enum DotHardware;
using enum TargetInfo::Emulator;
using enum TargetInfo::Feature;

/// Each backend's rows are in ascending order. Shared memory is from the CUDA programming guide's
/// table of compute capabilities, and from LLVM's AMDGPU back end. Machine code differs between
/// any two of AMD's architectures, so the row after an emulated one only ends its range.
// clang-format off
constexpr auto table = std::to_array<TargetInfo>({
    // name       lanes  KiB  CTAs MFMA dots   emulator features
    {"cuda:50",     32,   48,   1,  0,  Plain,   Ptx,  Tf32 | CoarseF8Conversion},
    {"cuda:70",     32,   96,   1,  0,  Plain,   Ptx,  Tf32 | CoarseF8Conversion},
    {"cuda:75",     32,   64,   1,  0,  Plain,   Ptx,  Tf32 | CoarseF8Conversion},
    {"cuda:80",     32,  163,   1,  0,  Plain,   Ptx,  Tf32 | CoarseF8Conversion | Common},
    {"cuda:86",     32,   99,   1,  0,  Plain,   Ptx,  Tf32 | CoarseF8Conversion},
    {"cuda:87",     32,  163,   1,  0,  Plain,   Ptx,  Tf32 | CoarseF8Conversion},
    {"cuda:89",     32,   99,   1,  0,  Ada,     Ptx,  Tf32 | F8E4M3FN | CoarseF8Conversion},
    {"cuda:90",     32,  227,  16,  0,  Hopper,  Ptx,  Tf32 | F8E4M3FN | Common},
    {"cuda:100",    32,  227,  16,  0,  Plain,   Ptx,  Tf32 | F8E4M3FN | Common | Unconfirmed},
    {"cuda:107",    32,  227,  16,  0,  Plain,   None, Tf32 | F8E4M3FN},
    {"cuda:120",    32,   99,  16,  0,  Plain,   Ptx,  Tf32 | F8E4M3FN | Unconfirmed},
    {"hip:gfx908",  64,   64,   1,  1,  Cdna,    None, F8E4M3FN},
    {"hip:gfx90a",  64,   64,   1,  2,  Cdna2,   None, F8E4M3FN},
    {"hip:gfx942",  64,   64,   1,  3,  Cdna,  Amdgcn, Tf32 | F8E4M3FN | F8Fnuz | Common | Unconfirmed},
    {"hip:gfx943",  64,   64,   1,  3,  Cdna,    None, Tf32 | F8E4M3FN | F8Fnuz},
    {"hip:gfx950",  64,  160,   1,  4,  Cdna,  Amdgcn, F8E4M3FN | Common | Unconfirmed},
    {"hip:gfx951",  64,  160,   1,  4,  Cdna,    None, F8E4M3FN},
    {"hip:gfx1010", 32,   64,   1,  0,  Unknown, None, F8E4M3FN},
    {"hip:gfx1250", 32,  320,  16,  0,  Unknown, None, F8E4M3FN},
});
// clang-format on

} // namespace

unsigned Target::capability() const {
  unsigned number = 0;
  llvm::StringRef(arch).consumeInteger(10, number);
  return number;
}

const TargetInfo &Target::info() const {
  std::string own = name();
  const TargetInfo *found = nullptr;
  for (const TargetInfo &row : table)
    if (row.name[0] == own[0] && (!found || std::pair(row.name.size(), row.name) <=
                                                std::pair(own.size(), std::string_view(own))))
      found = &row;
  return *found;
}

bool Target::runsOn(const Target &device) const {
  if (*this == device)
    return true;
  // A cubin also runs on later GPUs of its major version, but from sm_90 on Triton compiles for
  // the exact architecture (sm_90a).
  unsigned own = capability(), other = device.capability();
  return isCuda() && own < 90 && own / 10 == other / 10 && own < other;
}

Result<Target> parseTarget(std::string_view text, const SourceLoc &place) {
  llvm::StringRef arch = text;
  if (arch.consume_front("cuda:") && (arch.size() == 2 || arch.size() == 3) && arch[0] != '0' &&
      llvm::all_of(arch, llvm::isDigit))
    return Target{Target::Backend::Cuda, arch.str()};
  arch = text;
  if (arch.consume_front("hip:gfx") && (arch.size() == 3 || arch.size() == 4) &&
      llvm::all_of(arch.drop_back(), llvm::isDigit) &&
      llvm::StringRef("0123456789abcdef").contains(arch.back()))
    return Target{Target::Backend::Hip, "gfx" + arch.str()};
  return badInput(place, concat("\"", printable(text),
                                "\" is not a target; write cuda:CAPABILITY or hip:ARCH, such as "
                                "cuda:80, cuda:90, cuda:100, hip:gfx942 or hip:gfx950"));
}

std::optional<Target> targetNamed(std::string_view name) {
  if (name.empty())
    return std::nullopt;
  Result<Target> target = parseTarget(name);
  TILECHECK_ASSERT(target);
  return *target;
}

std::vector<Target> commonTargets() {
  std::vector<Target> targets{Target()};
  for (const TargetInfo &row : table)
    if (row.has(Common) && row.name != Target().name())
      targets.push_back(*parseTarget(row.name));
  return targets;
}

Target defaultTarget(Target::Backend backend) {
  std::vector<Target> targets = commonTargets();
  return *std::ranges::find(targets, backend, &Target::backend);
}

} // namespace tilecheck
