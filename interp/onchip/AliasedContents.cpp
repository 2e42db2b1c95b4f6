#include "interp/onchip/AliasedContents.h"

#include "interp/onchip/OnChipLog.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

namespace tilecheck {

/// Puts together a row of one layer, some of whose bytes were written through others.
class AliasedContents::Reader {
public:
  Reader(AliasedContents &memory, Scalar type, size_t count)
      : memory(memory), lineBytes(memory.mapOf({}).lineBytes), assembled(Tile::row(type, count)),
        firstBits(count), sources(count, unset), wholes(memory.layers.size()) {}

  /// Takes in the copy of `lane` that begins at `byte`. False if it differs from an earlier one.
  bool add(size_t lane, size_t byte) {
    std::optional<Element> first = elementAt(byte);
    bool isWhole = first && first->byte == 0 && wholeOf(first->layer).type == assembled.type;
    uint64_t bits = 0;
    Taints taints = 0;
    for (unsigned index = 0; index < byteWidth(assembled.type); ++index) {
      std::optional<Element> part = elementAt(byte + index);
      isWhole = isWhole && part && part->layer == first->layer;
      if (!part) {
        taints |= taint::open;
        continue;
      }
      const Tile &whole = wholeOf(part->layer);
      bits |= (whole.bits(part->index) >> 8 * part->byte & 0xff) << 8 * index;
      taints |= taint::mixed(whole.taintsAt(part->index));
      // The bits of a NaN are not fixed.
      if (!isPoint(whole.legal(part->index)) ||
          (isFloat(whole.type) && std::isnan(whole.number(part->index))))
        taints |= taint::open;
    }
    if (sources[lane] != unset) {
      if (!(taints & taint::poison))
        return (assembled.taintsAt(lane) & taint::poison) || firstBits[lane] == bits;
      sources[lane] = assembledLane;
      assembled.addTaints(lane, taints);
      return true;
    }
    firstBits[lane] = bits;
    assembled.setBits(lane, bits);
    assembled.addTaints(lane, taints);
    sources[lane] = isWhole ? std::pair(first->layer, first->index) : assembledLane;
    return true;
  }

  Tile finish() {
    std::vector<Tile> parts{assembled};
    std::vector<size_t> starts;
    size_t count = assembled.count;
    for (const std::optional<Tile> &whole : wholes) {
      starts.push_back(count);
      if (whole && whole->type == assembled.type)
        count += parts.emplace_back(*whole).count;
    }
    std::vector<uint32_t> positions;
    for (auto [lane, source] : llvm::enumerate(sources))
      positions.push_back(source == assembledLane ? lane : starts[source.first] + source.second);
    return pick(concatenate(parts), positions);
  }

private:
  struct Element {
    size_t layer, index;
    /// Which of its bytes is meant.
    unsigned byte;
  };
  /// A layer and an element of it.
  using Source = std::pair<size_t, size_t>;
  static constexpr Source unset{~size_t{0}, 0}, assembledLane{~size_t{0}, 1};

  /// What was written to `byte` last. None if that was padding.
  std::optional<Element> elementAt(size_t byte) const {
    size_t layer = memory.writers[byte];
    Alias alias = memory.layers[layer].alias;
    const AddressMap &map = memory.mapOf(alias);
    uint32_t address = (byte / lineBytes << AddressMap::byteBits | byte % lineBytes) - alias.origin;
    std::optional<size_t> index = map.elementAt(address);
    return index ? std::optional(Element{layer, *index, address % map.elementBytes}) : std::nullopt;
  }

  const Tile &wholeOf(size_t layer) {
    Contents &contents = memory.layers[layer].contents;
    if (!wholes[layer])
      wholes[layer] = contents.read(wholeWalk(contents.size()));
    return *wholes[layer];
  }

  AliasedContents &memory;
  size_t lineBytes;
  /// Each lane as its bytes make it.
  Tile assembled;
  std::vector<uint64_t> firstBits;
  std::vector<Source> sources;
  std::vector<std::optional<Tile>> wholes;
};

void AliasedContents::clear() {
  layers.clear();
  writers.clear();
  layerOf({});
}

const AddressMap &AliasedContents::mapOf(Alias alias) const {
  return log.addressMap(labelOf(alias));
}

size_t AliasedContents::layerOf(Alias alias) {
  size_t index = std::ranges::find(layers, alias, &Layer::alias) - layers.begin();
  if (index < layers.size())
    return index;
  const Extent &extent = log.plan.code[labelOf(alias)].get<Extent>();
  Tile unwritten = Tile::scalar(extent.element, 0);
  unwritten.addTaints(taint::poison);
  layers.emplace_back(alias).contents.fill(std::move(unwritten), laneCount(extent.shape));
  if (index > 0)
    writers.resize(size_t{mapOf({}).lineCount} * mapOf({}).lineBytes);
  return index;
}

template <typename Visit>
void AliasedContents::forEachCopy(Alias alias, const View &walk, Visit visit) const {
  const AddressMap &map = mapOf(alias);
  size_t lineBytes = mapOf({}).lineBytes;
  forEachElement(walk, [&](size_t lane, int64_t element) {
    uint32_t first = alias.origin + map.addressOf(element);
    for (uint32_t distance : map.copies)
      visit(lane, AddressMap::lineOf(first + distance) * lineBytes + AddressMap::byteOf(first));
  });
}

std::optional<Tile> AliasedContents::read(Alias alias, const View &walk) {
  size_t layer = layerOf(alias);
  Tile row = layers[layer].contents.read(walk);
  if (writers.empty())
    return row;
  bool isOwn = true;
  unsigned width = mapOf(alias).elementBytes;
  forEachCopy(alias, walk, [&](size_t, size_t byte) {
    for (unsigned index = 0; index < width; ++index)
      isOwn &= writers[byte + index] == layer;
  });
  if (isOwn)
    return row;
  Reader reader(*this, row.type, walk.count());
  bool areAlike = true;
  forEachCopy(alias, walk, [&](size_t lane, size_t byte) { areAlike &= reader.add(lane, byte); });
  return areAlike ? std::optional(reader.finish()) : std::nullopt;
}

void AliasedContents::write(Alias alias, const View &walk, Tile row) {
  size_t layer = layerOf(alias);
  layers[layer].contents.write(walk, std::move(row));
  if (writers.empty())
    return;
  const AddressMap &map = mapOf(alias);
  forEachCopy(alias, walk, [&](size_t, size_t byte) {
    std::fill_n(&writers[byte], map.elementBytes, layer);
    for (uint32_t distance : map.padding)
      std::fill_n(&writers[byte + distance], map.elementBytes, layer);
  });
}

void AliasedContents::addTaints(Taints taints) {
  for (Layer &layer : layers)
    layer.contents.addTaints(taints);
}

llvm::BitVector AliasedContents::overlap(Alias alias, const View &walk, Alias otherAlias,
                                         const View &other, const llvm::BitVector &skipped) const {
  std::vector<int64_t> elements;
  forEachElement(other, [&](size_t, int64_t element) { elements.push_back(element); });
  llvm::BitVector bytes(mapOf({}).lineCount * mapOf({}).lineBytes), lanes(walk.count());
  unsigned width = mapOf(alias).elementBytes, otherWidth = mapOf(otherAlias).elementBytes;
  forEachCopy(otherAlias, other, [&](size_t lane, size_t byte) {
    if (skipped.empty() || !skipped[elements[lane]])
      bytes.set(byte, byte + otherWidth);
  });
  forEachCopy(alias, walk, [&](size_t lane, size_t byte) {
    if (bytes.find_first_in(byte, byte + width) >= 0)
      lanes.set(lane);
  });
  return lanes;
}

} // namespace tilecheck
