// What an allocation holds, as each of the buffers that are laid over its bytes sees it.
#pragma once

#include "interp/onchip/AddressMap.h"
#include "interp/onchip/Contents.h"
#include "interp/onchip/Views.h"

namespace tilecheck {

class OnChipLog;

/// Each alias keeps what was written through it, so a value that is read in its own type keeps its
/// range. Until a second alias is used, no address is ever computed.
class AliasedContents {
public:
  AliasedContents(OnChipLog &log, Label allocation) : log(log), allocation(allocation) {}

  /// Makes every byte one that nothing has written.
  void clear();
  /// The elements of `walk`, as a row. None if the copies of one of them differ.
  std::optional<Tile> read(Alias alias, const View &walk);
  void write(Alias alias, const View &walk, Tile row);
  void addTaints(Taints taints);

  /// Where an element of `alias` lies in the allocation.
  uint32_t addressOf(Alias alias, size_t element) const {
    return alias.origin + mapOf(alias).addressOf(element);
  }
  /// For each lane of `walk`, whether it shares a byte with an element of `other`, the `skipped`
  /// ones aside.
  llvm::BitVector overlap(Alias alias, const View &walk, Alias otherAlias, const View &other,
                          const llvm::BitVector &skipped) const;

private:
  struct Layer {
    Alias alias;
    Contents contents;
  };
  class Reader;

  Label labelOf(Alias alias) const { return alias == Alias() ? allocation : alias.reinterpret; }
  const AddressMap &mapOf(Alias alias) const;
  size_t layerOf(Alias alias);
  /// Calls `visit(lane, byte)` with the index in `writers` of the first byte of each copy.
  template <typename Visit>
  void forEachCopy(Alias alias, const View &walk, Visit visit) const;

  OnChipLog &log;
  Label allocation;
  /// The first is the allocation's own.
  std::vector<Layer> layers;
  /// For each byte, line after line, the layer that has written it last. Empty with one layer.
  std::vector<uint32_t> writers;
};

} // namespace tilecheck
