#include "interp/bounds/Access.h"

namespace tilecheck {

Plane SparsePlane::open() {
  if (!storage)
    std::fill_n((storage = Storage(count * sizeof(float))).as<float>(), count, 0);
  return {storage, false};
}

void ExprWriter::addFactors() {
  for (Storage &plane : exprs.factors)
    plane = Storage(kinds.count * (areFactorsWide ? sizeof(double) : sizeof(float)));
}

void ExprWriter::addFields(size_t fields) {
  for (size_t index = 0; index < fields; ++index)
    exprs.fields[index] = Storage(kinds.count * sizeof(double));
}

} // namespace tilecheck
