// What descriptors can do beyond loads and stores.
#include "fuzz/generate/Addresses.h"
#include "fuzz/generate/Operands.h"
#include "fuzz/generate/Windows.h"
#include "fuzz/generate/rules/Rules.h"

namespace tilecheck::generate {

using enum Scalar;

void addDescriptorWrite(TextDraft &draft) {
  Value x = pickTile(draft);
  if (!fitsDescriptor(x.type))
    return storeFresh(draft, x);
  std::string update;
  if (x.type.element == I32)
    update = draft.random.oneOf({"add", "min", "max", "and", "or", "xor", ""});
  else if (isFloat(x.type.element) && x.type.element != F64)
    update = draft.random.oneOf({"add", ""});
  writeByDescriptor(draft, x, update);
}

void addDescriptorRows(TextDraft &draft) {
  Random &random = draft.random;
  // Hopper has descriptors, but cannot gather through them.
  if (draft.profile.target.capability() == 90)
    return addDescriptorWrite(draft);
  Type type{random.pick(draft.profile.types), {random.oneOf({8, 32}), random.oneOf({32, 64})}};
  if (bitWidth(type.element) == 64)
    type.element = F32;
  int64_t height = type.shape[0], width = type.shape[1];
  Type rowType{I32, {height}};
  Value column = integer(draft, 0);
  // `cuda:120` cannot scatter.
  if (random.percent(60) || draft.profile.target.capability() == 120) {
    Value base = inputBuffer(draft, type.element, exactBits(type.element) - 1, Alignment::Required);
    Value table = newBuffer(draft, I32, {0, 2.0 * height});
    Values operands{makeDescriptor(draft, base, {2 * height, width}, {1, width}),
                    loadFrom(draft, table, rowType), column};
    draft.offer(draft.pure(type,
                           concat("tt.descriptor_gather ", operands[0].name(), "[",
                                  namesOf({operands[1], column}), "] : (", typesOf(operands),
                                  ") -> ", type.text()),
                           hull(contentsOf(draft, base), {})));
    return;
  }
  Value rows = apply(draft, Op::Xor, range(draft, rowType), 5);
  if (std::optional<Value> number = slot(draft))
    rows = apply(draft, Op::Add, {rows, apply(draft, Op::Mul, *number, height)});
  Value base = outputBuffer(draft, type.element, Alignment::Required);
  Values operands{makeDescriptor(draft, base, {rows.facts.most() + 1, width}, {1, width}), rows,
                  column, need(draft, type)};
  draft.write(concat("tt.descriptor_scatter ", operands[0].name(), "[", namesOf({rows, column}),
                     "], ", operands[3].name(), " : ", typesOf(operands)));
}

} // namespace tilecheck::generate
