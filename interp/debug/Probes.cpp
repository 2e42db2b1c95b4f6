#include "interp/debug/Probes.h"

#include <algorithm>

namespace tilecheck::debug {

Probes::Probes(const Plan &plan, Outline whole)
    : outline(std::move(whole)), statements(plan.code.size()) {
  std::optional<uint32_t> current;
  for (uint32_t block : outline.ops[0].blocks)
    find(plan, block, current, std::nullopt);
  // What ends a block, or the program, belongs to no op.
  for (Label label = 1; label < statements.size(); ++label)
    if (!statements[label])
      statements[label] = statements[label - 1];
}

void Probes::find(const Plan &plan, uint32_t block, std::optional<uint32_t> &current,
                  std::optional<uint32_t> caller) {
  for (uint32_t index : outline.blocks[block].ops) {
    const Outline::Op &op = outline.ops[index];
    bool isCall = plan.sites[op.site].op == "tt.call";
    if (isCall && op.blocks.empty() && op.begin < op.end) {
      current = list.size();
      list.push_back({plan.code[op.begin].get<ConstantBits>().lanes[0], index, caller});
    }
    std::fill(statements.begin() + op.begin, statements.begin() + op.end, current);
    // A function without probes, such as one of Triton's own, is a part of its caller's statement.
    std::optional<uint32_t> inCallee = current;
    for (uint32_t inner : op.blocks)
      find(plan, inner, isCall ? inCallee : current, isCall ? current : caller);
  }
}

} // namespace tilecheck::debug
