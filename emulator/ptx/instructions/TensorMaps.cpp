// How a kernel writes, publishes and reads the tensor maps that describe its copies.
#include "emulator/ptx/instructions/Instructions.h"
#include "support/Text.h"

namespace tilecheck::emulator::ptx {
namespace {

using Element = TensorMap::Element;

constexpr uint32_t mapAlignment = 64;

Result<Place> locateMap(Step &step, const Address &address, unsigned lane) {
  return step.locate(address.space, step.read(address)[lane], sizeof(TensorMap), mapAlignment, lane,
                     "uses a tensor map of");
}

/// `.elemtype` numbers the types in another order than the driver does.
Element elementNumbered(uint64_t number) {
  constexpr std::array moved{Element::F32Flushed, Element::F64, Element::BF16};
  return number - 8 < moved.size() ? moved[number - 8] : static_cast<Element>(number);
}

void setField(TensorMap &map, StringRef field, uint64_t axis, uint64_t value) {
  if (field == "global_address")
    map.base = value;
  else if (field == "rank")
    map.lastAxis = value;
  else if (field == "box_dim")
    map.box[axis] = value;
  else if (field == "global_dim")
    map.sizes[axis] = value;
  else if (field == "global_stride")
    map.strides[axis] = value;
  else if (field == "element_stride")
    map.elementStrides[axis] = value;
  else if (field == "elemtype")
    map.element = elementNumbered(value);
  else if (field == "interleave_layout")
    map.interleave = value;
  else if (field == "swizzle_mode")
    map.swizzle = value;
  else
    map.padsWithNaN = value != 0;
}

/// `tensormap.cp_fenceproxy`, by which a warp publishes a map.
Action decodeMapCopy(Syntax &syntax) {
  Address to = syntax.address(syntax.takeSpace());
  Address from = syntax.address(syntax.takeSpace());
  syntax.takeAll();
  syntax.gather();
  return [=](Step &step) -> Result<Flow> {
    if (step.active == 0)
      return Flow::Next;
    Place source = TILECHECK_GET(locateMap(step, from, *step.lanes()));
    Place target = TILECHECK_GET(locateMap(step, to, *step.lanes()));
    step.beginAccess({Access::Kind::Read, Proxy::Scratch});
    TILECHECK_TRY(step.touch(source, sizeof(TensorMap)));
    step.beginAccess({Access::Kind::Write, Proxy::TensorMap});
    TILECHECK_TRY(step.store(target, {source.bytes, sizeof(TensorMap)}));
    return Flow::Next;
  };
}

} // namespace

Result<TensorMap> readTensorMap(Step &step, const Address &address, unsigned lane) {
  Place place = TILECHECK_GET(locateMap(step, address, lane));
  step.beginAccess({Access::Kind::Read, Proxy::TensorMap});
  TILECHECK_TRY(step.touch(place, sizeof(TensorMap)));
  TensorMap map;
  std::memcpy(&map, place.bytes, sizeof map);
  if (std::string_view flaw = map.findFlaw(); !flaw.empty())
    return step.fault(Fault::IllegalOperand, concat("uses a tensor map ", flaw));
  return map;
}

Action decodeTensorMapEdit(Syntax &syntax) {
  if (syntax.take("cp_fenceproxy"))
    return decodeMapCopy(syntax);
  for (StringRef word : {"replace", "tile", "b1024"})
    syntax.takeOne({word});
  StringRef field = syntax.takeAny({"box_dim", "global_dim", "global_stride", "element_stride"});
  Address address = syntax.address(syntax.takeSpace());
  uint64_t axis = field.empty() ? 0 : syntax.constant();
  syntax.require(axis < TensorMap::maxRank - (field == "global_stride" ? 1 : 0),
                 "a tensor map has no such dimension");
  if (field.empty())
    field = syntax.takeOne(
        {"global_address", "rank", "elemtype", "interleave_layout", "swizzle_mode", "fill_mode"});
  Operand value = syntax.source(syntax.takeType());
  return [=, name = field.str()](Step &step) -> Result<Flow> {
    step.beginAccess({Access::Kind::Write});
    for (unsigned lane : step.lanes()) {
      Place place = TILECHECK_GET(locateMap(step, address, lane));
      TensorMap map;
      std::memcpy(&map, place.bytes, sizeof map);
      setField(map, name, axis, step.read(value)[lane]);
      TILECHECK_TRY(step.store(place, std::as_bytes(std::span(&map, 1))));
    }
    return Flow::Next;
  };
}

} // namespace tilecheck::emulator::ptx
