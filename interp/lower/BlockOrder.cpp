#include "interp/lower/BlockOrder.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/Operation.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

/// Finding the spans takes quadratic time.
constexpr size_t maxBlocks = 2048;

/// The search takes the last successor first, which puts the body of a loop before its exit.
std::vector<Block *> reversePostOrder(Region &region) {
  std::vector<Block *> order;
  DenseSet<Block *> seen{&region.front()};
  SmallVector<std::pair<Block *, unsigned>> path{
      {&region.front(), region.front().getNumSuccessors()}};
  while (!path.empty()) {
    auto &[block, remaining] = path.back();
    if (remaining == 0)
      order.push_back(path.pop_back_val().first);
    else if (Block *next = block->getSuccessor(--remaining); seen.insert(next).second)
      path.emplace_back(next, next->getNumSuccessors());
  }
  std::ranges::reverse(order);
  return order;
}

llvm::SetVector<Block *> blocksBetween(Block *fork, Block *join) {
  llvm::SetVector<Block *> between;
  auto follow = [&](Block *block) {
    for (Block *next : block->getSuccessors())
      if (next != join)
        between.insert(next);
  };
  follow(fork);
  size_t done = 0;
  while (done < between.size())
    follow(between[done++]);
  return between;
}

/// Adds what `blocks` define and others use.
void addEscaping(const llvm::SetVector<Block *> &blocks, SmallVector<Value> &values) {
  auto escapes = [&](Value value) {
    return llvm::any_of(value.getUsers(), [&](Operation *user) {
      return !blocks.contains(
          value.getParentRegion()->findAncestorBlockInRegion(*user->getBlock()));
    });
  };
  for (Block *block : blocks) {
    llvm::copy_if(block->getArguments(), std::back_inserter(values), escapes);
    for (Operation &op : *block)
      llvm::copy_if(op.getResults(), std::back_inserter(values), escapes);
  }
}

} // namespace

BlockOrder::BlockOrder(Region &region) : blocks(reversePostOrder(region)) {
  if (region.hasOneBlock() || blocks.size() > maxBlocks)
    return;
  DenseMap<Block *, size_t> places;
  for (auto [place, block] : llvm::enumerate(blocks))
    places[block] = place;

  PostDominanceInfo dominance;
  for (Block *fork : blocks) {
    Block *join = dominance.getNode(fork)->getIDom()->getBlock();
    if (!join || fork->getNumSuccessors() < 2)
      continue;
    llvm::SetVector<Block *> between = blocksBetween(fork, join);
    size_t first = places.at(fork);
    size_t last = first;
    for (Block *block : between) {
      first = std::min(first, places.at(block));
      last = std::max(last, places.at(block));
    }
    // Spans must nest, so one that cannot be had rules out the others.
    if (last >= places.lookup(join)) {
      spans.clear();
      decided.clear();
      return;
    }
    spans[fork] = {blocks[first], join};
    auto [entry, isNew] = decided.try_emplace(join);
    if (isNew)
      llvm::append_range(entry->second, join->getArguments());
    addEscaping(between, entry->second);
  }
}

} // namespace tilecheck::lower
