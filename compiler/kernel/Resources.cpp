#include "compiler/kernel/Resources.h"

#include "support/Text.h"

namespace tilecheck {

uint32_t tensorMemoryColumnsOf(const Target &target) { return target.arch == "107" ? 576 : 512; }

Status checkFits(const CompiledKernel &kernel) {
  const Target &target = kernel.target;
  for (auto [need, limit, what] :
       {std::tuple{kernel.sharedBytes, target.info().sharedBytes(), " bytes of shared memory"},
        {kernel.threads, Target::maxThreads, " threads"},
        {kernel.tensorMemoryColumns, tensorMemoryColumnsOf(target), " columns of tensor memory"}})
    if (need > limit)
      return inconclusive("",
                          concat("the kernel needs ", need, what, ", but ", target.name(), " has ",
                                 limit, "; use smaller tiles, or fewer stages or warps"));
  return {};
}

} // namespace tilecheck
