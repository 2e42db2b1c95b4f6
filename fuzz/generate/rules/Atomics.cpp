// Atomics, on addresses of their own or contended.
#include "fuzz/generate/Addresses.h"
#include "fuzz/generate/Operands.h"
#include "fuzz/generate/rules/Rules.h"

namespace tilecheck::generate {
namespace {

using enum Scalar;

/// The frontend has atomics for these types.
Value atomicOperand(TextDraft &draft) {
  Value x = pick(draft);
  if (x.type.element == I8 || x.type.element == I16)
    return cast(draft, x, I32);
  return isFloat(x.type.element) ? within(draft, x, exactBits(x.type.element) - 5) : x;
}

} // namespace

void addAtomic(TextDraft &draft) {
  Random &random = draft.random;
  Value x = atomicOperand(draft);
  Scalar element = x.type.element;
  Value base = outputBuffer(draft, element);
  bool isContended = random.percent(35) && (!isFloat(element) || bitWidth(element) >= 32);
  MaskedAccess access =
      isContended ? readAccess(draft, base, x.type) : ownAccess(draft, base, x.type);
  draft.inputs.touch(access.pointer);
  std::string ordering = random.oneOf({"acq_rel", "relaxed", "relaxed", "acquire", "release"});
  ordering += isContended ? random.oneOf({", gpu, ", ", sys, "})
                          : random.oneOf({", gpu, ", ", gpu, ", ", cta, ", ", sys, "});
  Values operands{access.pointer, x};
  std::string op;
  if (!isContended && !access.mask && bitWidth(element) >= 32 && random.percent(20)) {
    op = "tt.atomic_cas ";
    operands.insert(operands.begin() + 1, constant(draft, x.type, random.between(1, 3)));
  } else {
    std::string kind =
        isFloat(element)
            ? "fadd"
            : random.oneOf({"add", "add", "xor", "and", "or", "max", "min", "umax", "umin"});
    if (!isContended && bitWidth(element) >= 32 && random.percent(15))
      kind = "exch";
    op = concat("tt.atomic_rmw ", kind, ", ");
    operands.push_back(access.mask ? *access.mask : constant(draft, x.type.of(I1), 1));
  }
  Value old = draft.declare(x.type, contentsOf(draft, base));
  draft.write(
      concat(op, ordering, namesOf(operands), " : (", typesOf(operands), ") -> ", x.type.text()),
      {old});
  if (!isContended && random.percent(70))
    draft.offer(access.mask ? select(draft, *access.mask, {old, x}) : old);
}

} // namespace tilecheck::generate
