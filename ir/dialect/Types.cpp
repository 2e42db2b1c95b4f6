#include "ir/dialect/Types.h"

#include "ir/dialect/Dialects.h"

#include "mlir/IR/OpImplementation.h"

using namespace mlir;

namespace tilecheck::tt {
namespace {

constexpr int globalSpace = 1;

struct Space {
  StringRef name;
  int number;
};

constexpr std::array<Space, 3> spaces{
    {{"descriptor", 0}, {"global", globalSpace}, {"constant", 4}}};

/// A number up to Triton 3.8, a name after that.
ParseResult parseAddressSpace(AsmParser &parser, int &space) {
  SMLoc start = parser.getCurrentLocation();
  std::string name;
  if (failed(parser.parseOptionalKeywordOrString(&name)))
    return parser.parseInteger(space);
  const auto *named = std::ranges::find(spaces, StringRef(name), &Space::name);
  if (named == spaces.end())
    return parser.emitError(start, "unknown address space '") << name << "'";
  space = named->number;
  return success();
}

/// `tensor<8x64xf16, #layout>` up to Triton 3.7, `8x64xf16, #layout` after that.
ParseResult parseBlock(AsmParser &parser, RankedTensorType &block) {
  SMLoc start = parser.getCurrentLocation();
  SmallVector<int64_t> shape;
  Type type;
  Attribute layout;
  if (parser.parseDimensionList(shape) || parser.parseType(type))
    return failure();
  if (succeeded(parser.parseOptionalComma()) && parser.parseAttribute(layout))
    return failure();
  block = shape.empty() ? dyn_cast<RankedTensorType>(type)
                        : parser.getChecked<RankedTensorType>(start, shape, type, layout);
  if (!block || block.getRank() == 0)
    return parser.emitError(start, "expected the shape and element type of a descriptor's block");
  return success();
}

} // namespace

Type PointerType::parse(AsmParser &parser) {
  Type pointee;
  int space = globalSpace;
  if (parser.parseLess() || parser.parseType(pointee) ||
      (succeeded(parser.parseOptionalComma()) && parseAddressSpace(parser, space)) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), pointee, space);
}

void PointerType::print(AsmPrinter &printer) const {
  printer << '<' << getPointee();
  const auto *space = std::ranges::find(spaces, getAddressSpace(), &Space::number);
  bool isNamed = space != spaces.end() && printedRelease(getContext()) >= Release{3, 9};
  if (getAddressSpace() != globalSpace && isNamed)
    printer << ", \"" << space->name << '"';
  else if (getAddressSpace() != globalSpace)
    printer << ", " << getAddressSpace();
  printer << '>';
}

Type DescriptorType::parse(AsmParser &parser) {
  RankedTensorType block;
  if (parser.parseLess() || parseBlock(parser, block) || parser.parseGreater())
    return {};
  return get(parser.getContext(), block);
}

void DescriptorType::print(AsmPrinter &printer) const {
  if (printedRelease(getContext()) < Release{3, 8}) {
    printer << '<' << getBlock() << '>';
    return;
  }
  printer << '<';
  printer.printDimensionList(getBlock().getShape());
  printer << 'x' << getBlock().getElementType();
  if (Attribute layout = getBlock().getEncoding())
    printer << ", " << layout;
  printer << '>';
}

Type elementOf(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor.getElementType() : type;
}

Type withElement(Type type, Type element) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && TensorType::isValidElementType(element) ? tensor.clone(element) : element;
}

ArrayRef<int64_t> shapeOf(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor.getShape() : ArrayRef<int64_t>();
}

bool isAddress(Type type) { return isa<PointerType>(type) && !blockOf(type); }

RankedTensorType blockOf(Type type) {
  if (auto pointer = dyn_cast<PointerType>(type))
    return dyn_cast<RankedTensorType>(pointer.getPointee());
  auto descriptor = dyn_cast<DescriptorType>(type);
  return descriptor ? descriptor.getBlock() : nullptr;
}

Type pointeesOf(Type pointers) {
  auto pointer = dyn_cast<PointerType>(elementOf(pointers));
  return pointer ? withElement(pointers, pointer.getPointee()) : pointers;
}

Type maskFor(Type type) { return withElement(type, IntegerType::get(type.getContext(), 1)); }

Type baseOf(Type blockPointer) {
  auto pointer = dyn_cast<PointerType>(blockPointer);
  if (!pointer)
    return blockPointer;
  return PointerType::get(pointer.getContext(), elementOf(pointer.getPointee()),
                          pointer.getAddressSpace());
}

Type withoutSign(Type element) {
  auto integer = dyn_cast<IntegerType>(element);
  return integer ? IntegerType::get(element.getContext(), integer.getWidth()) : element;
}

} // namespace tilecheck::tt
