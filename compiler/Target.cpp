#include "compiler/Target.h"

#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace tilecheck {

bool Target::runsOn(const Target &device) const {
  if (*this == device)
    return true;
  // A cubin also runs on later GPUs of its major version, but from sm_90 on Triton compiles for
  // the exact architecture (sm_90a).
  return backend == Backend::Cuda && device.backend == backend && arch.size() == 2 &&
         device.arch.size() == 2 && arch[0] < '9' && arch[0] == device.arch[0] &&
         arch[1] < device.arch[1];
}

Result<Target> parseTarget(std::string_view text, const std::string &place) {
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

unsigned capabilityOf(std::string_view target) {
  unsigned capability = 0;
  if (Result<Target> parsed = parseTarget(target);
      parsed && parsed->backend == Target::Backend::Cuda)
    llvm::StringRef(parsed->arch).consumeInteger(10, capability);
  return capability;
}

} // namespace tilecheck
