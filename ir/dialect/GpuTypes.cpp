#include "ir/dialect/GpuTypes.h"

#include "ir/dialect/Dialects.h"
#include "ir/dialect/Layout.h"

#include "mlir/IR/OpImplementation.h"

using namespace mlir;

namespace tilecheck {

/// `<8x64xf16, #layout, #space, mutable, 2x8x64>`. Triton 3.1 may leave out all after the elements.
Type ttg::MemDescType::parse(AsmParser &parser) {
  SmallVector<int64_t> shape;
  Type element;
  if (parser.parseLess() || parser.parseDimensionList(shape, /*allowDynamic=*/false))
    return {};
  SMLoc start = parser.getCurrentLocation();
  if (parser.parseType(element))
    return {};
  if (!element.isIntOrIndexOrFloat() && !isa<tt::PointerType>(element)) {
    parser.emitError(start, "a buffer holds numbers or pointers, not ") << element;
    return {};
  }

  SmallVector<Attribute, 2> attributes;
  SmallVector<int64_t> allocShape;
  bool isMutable = false;
  while (allocShape.empty() && succeeded(parser.parseOptionalComma())) {
    start = parser.getCurrentLocation();
    if (!isMutable && succeeded(parser.parseOptionalKeyword("mutable"))) {
      isMutable = true;
    } else if (!isMutable && attributes.size() < 2) {
      if (parser.parseAttribute(attributes.emplace_back()))
        return {};
    } else if (parser.parseDimensionList(allocShape, /*allowDynamic=*/false,
                                         /*withTrailingX=*/false)) {
      return {};
    }
  }
  if (parser.parseGreater())
    return {};
  attributes.resize(2);
  MLIRContext *context = parser.getContext();
  return get(context, shape, element, upgradeLayoutFor(attributes[0], element),
             attributes[1] ? attributes[1] : SharedMemoryAttr::get(context), isMutable,
             allocShape.empty() ? shape : allocShape);
}

void ttg::MemDescType::print(AsmPrinter &printer) const {
  Release release = tt::printedRelease(getContext());
  printer << '<';
  for (int64_t size : getShape())
    printer << size << 'x';
  printer << getElementType();
  if (getLayout())
    printer << ", " << getLayout();
  if (getLayout() && release >= Release{3, 2})
    printer << ", " << getSpace();
  if (getIsMutable())
    printer << ", mutable";
  if (getAllocShape() != getShape() && release >= Release{3, 3}) {
    printer << ", ";
    llvm::interleave(getAllocShape(), printer, "x");
  }
  printer << '>';
}

bool ttg::MemDescType::isInSharedMemory() const { return isa<SharedMemoryAttr>(getSpace()); }

bool ttg::MemDescType::isInTensorMemory() const { return isa<ttng::TensorMemoryAttr>(getSpace()); }

Type ttng::Im2ColDescriptorType::parse(AsmParser &parser) {
  auto plain = cast_if_present<tt::DescriptorType>(tt::DescriptorType::parse(parser));
  return plain ? get(parser.getContext(), plain.getBlock()) : nullptr;
}

void ttng::Im2ColDescriptorType::print(AsmPrinter &printer) const {
  tt::DescriptorType::get(getContext(), getBlock()).print(printer);
}

} // namespace tilecheck
