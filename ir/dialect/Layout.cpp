#include "ir/dialect/Layout.h"

#include "mlir/IR/OpImplementation.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tilecheck::ttg {
namespace {

/// Two fields are printed outside the braces: `<[256:+8] {...}>` and `<{...}, alignment = 16>`.
constexpr StringLiteral padding = "padding";
constexpr StringLiteral alignment = "alignment";

std::optional<int64_t> integerIn(Attribute attribute) {
  auto number = dyn_cast_if_present<IntegerAttr>(attribute);
  if (!number || isa<BoolAttr>(number))
    return std::nullopt;
  // Triton keeps these fields in 32 bits, and products of two then cannot overflow.
  return number.getValue().isIntN(31) ? number.getValue().tryZExtValue() : std::nullopt;
}

Layout::Integers integersIn(Attribute attribute) {
  Layout::Integers values;
  if (auto array = dyn_cast_if_present<ArrayAttr>(attribute)) {
    for (Attribute element : array) {
      std::optional<int64_t> value = integerIn(element);
      if (!value)
        return {};
      values.push_back(*value);
    }
  }
  return values;
}

/// `[256:+8, 512:+16]`, after its first bracket.
ParseResult parsePadding(AsmParser &parser, Layout &layout) {
  SmallVector<Layout::Integers> pairs;
  auto parsePair = [&] {
    Layout::Integers &pair = pairs.emplace_back(2);
    return failure(parser.parseInteger(pair[0]) || parser.parseColon() || parser.parsePlus() ||
                   parser.parseInteger(pair[1]));
  };
  if (parser.parseCommaSeparatedList(parsePair) || parser.parseRSquare())
    return failure();
  layout.setRows(padding, pairs);
  return success();
}

/// `name = value`, outside braces. There a value may be a bare word, which is kept as a string.
ParseResult parseField(AsmParser &parser, Layout &layout) {
  StringRef name;
  StringRef word;
  Attribute value;
  if (parser.parseKeyword(&name) || parser.parseEqual())
    return failure();
  if (succeeded(parser.parseOptionalKeyword(&word))) {
    if (word == "true" || word == "false")
      value = parser.getBuilder().getBoolAttr(word == "true");
    else
      value = parser.getBuilder().getStringAttr(word);
  } else if (parser.parseAttribute(value)) {
    return failure();
  }
  layout.fields.set(name, value);
  return success();
}

/// The fields in the order that Triton prints them in, with unknown ones last.
SmallVector<NamedAttribute> ordered(const Layout &layout) {
  static const auto order = llvm::to_vector(llvm::split(
      "opIdx dim parent kWidth version versionMajor versionMinor isTranspose ctaLayout "
      "sizePerThread threadsPerWarp warpsPerCTA instrShape isTransposed vec perPhase maxPhase "
      "order shape swizzlingByteWidth transposed elementBitWidth register lane warp offset block "
      "blockM blockN unpacked colStride fp4Padded rank CGALayout CTAsPerCGA CTASplitNum CTAOrder "
      "CTASplitM CTASplitN numPartitions numGroups partitionDim",
      ' '));
  SmallVector<NamedAttribute> fields(layout.fields.getAttrs());
  llvm::stable_sort(fields, [](NamedAttribute a, NamedAttribute b) {
    return llvm::find(order, a.getName().getValue()) < llvm::find(order, b.getName().getValue());
  });
  return fields;
}

void printFields(AsmPrinter &printer, const Layout &layout) {
  llvm::interleaveComma(ordered(layout), printer, [&](NamedAttribute field) {
    printer.printKeywordOrString(field.getName());
    printer << " = ";
    auto word = dyn_cast<StringAttr>(field.getValue());
    if (word && layout.isForTensorMemory())
      printer.printKeywordOrString(word);
    else if (isa<IntegerAttr>(field.getValue()))
      printer.printAttributeWithoutType(field.getValue());
    else
      printer.printAttribute(field.getValue());
  });
}

} // namespace

std::optional<Layout> Layout::of(Attribute attribute) {
  if (auto layout = dyn_cast_if_present<LayoutAttr>(attribute))
    return Layout(attribute.getContext(), layout.getKind(), layout.getFields());
  if (auto layout = dyn_cast_if_present<ttng::LayoutAttr>(attribute))
    return Layout(attribute.getContext(), layout.getKind(), layout.getFields());
  return std::nullopt;
}

Attribute Layout::attribute() {
  MLIRContext *context = build.getContext();
  if (isForTensorMemory())
    return ttng::LayoutAttr::get(context, kind, fields.getDictionary(context));
  return LayoutAttr::get(context, kind, fields.getDictionary(context));
}

std::optional<int64_t> Layout::integer(StringRef name) const { return integerIn(fields.get(name)); }

Layout::Integers Layout::integers(StringRef name) const { return integersIn(fields.get(name)); }

SmallVector<Layout::Integers> Layout::rows(StringRef name) const {
  auto array = dyn_cast_if_present<ArrayAttr>(fields.get(name));
  return array ? llvm::map_to_vector(array, integersIn) : SmallVector<Integers>();
}

bool Layout::flag(StringRef name) const {
  auto value = dyn_cast_if_present<BoolAttr>(fields.get(name));
  return value && value.getValue();
}

void Layout::setInteger(StringRef name, int64_t value) {
  fields.set(name, build.getI64IntegerAttr(value));
}

void Layout::setIntegers(StringRef name, ArrayRef<int64_t> values) {
  fields.set(name, build.getI64ArrayAttr(values));
}

void Layout::setRows(StringRef name, ArrayRef<Integers> rows) {
  auto arrayOf = [&](const Integers &row) -> Attribute { return build.getI64ArrayAttr(row); };
  fields.set(name, build.getArrayAttr(llvm::map_to_vector(rows, arrayOf)));
}

void Layout::setFlag(StringRef name, bool value) { fields.set(name, build.getBoolAttr(value)); }

void Layout::erase(std::initializer_list<StringRef> names) {
  for (StringRef name : names)
    fields.erase(name);
}

OptionalParseResult parseLayout(AsmParser &parser, StringRef kind, Attribute &result) {
  Layout layout(parser.getContext(), kind);
  if (failed(parser.parseOptionalLess()))
    return std::nullopt;
  if (kind == "padded_shared" && (parser.parseLSquare() || parsePadding(parser, layout)))
    return failure();
  if (!layout.isForTensorMemory()) {
    if (*parser.getCurrentLocation().getPointer() != '{')
      return std::nullopt;
    NamedAttrList fields;
    if (parser.parseOptionalAttrDict(fields))
      return failure();
    for (NamedAttribute field : fields)
      layout.fields.set(field.getName(), field.getValue());
  }
  for (bool isFirst = layout.isForTensorMemory(); failed(parser.parseOptionalGreater());
       isFirst = false)
    if ((!isFirst && parser.parseComma()) || parseField(parser, layout))
      return failure();
  upgradeLayout(layout);
  result = layout.attribute();
  return success();
}

void printLayout(AsmPrinter &printer, Layout layout) {
  printer << layout.kind << '<';
  if (layout.isForTensorMemory()) {
    printFields(printer, layout);
    printer << '>';
    return;
  }
  if (layout.kind == "padded_shared") {
    printer << '[';
    llvm::interleaveComma(layout.rows(padding), printer, [&](const Layout::Integers &pair) {
      llvm::interleave(pair, printer, ":+");
    });
    printer << "] ";
    layout.erase({padding});
  }
  std::optional<int64_t> bytes = layout.integer(alignment);
  if (bytes)
    layout.erase({alignment});
  printer << '{';
  printFields(printer, layout);
  printer << '}';
  if (bytes)
    printer << ", " << alignment << " = " << *bytes;
  printer << '>';
}

StringRef aliasOf(Attribute attribute) {
  if (isa<SharedMemoryAttr>(attribute))
    return "smem";
  std::optional<Layout> layout = Layout::of(attribute);
  if (!layout || layout->kind == "slice" || layout->kind == "dot_op")
    return {};
  if (layout->isForTensorMemory())
    return layout->kind.contains("scales") ? "tmem_scales" : "tmem";
  if (layout->isForSharedMemory())
    return "shared";
  return layout->kind.ends_with("ma") ? "mma" : layout->kind;
}

} // namespace tilecheck::ttg
