// A warp's small matrices, between its registers and shared memory.
#include "emulator/ptx/FragmentProduct.h"
#include "emulator/ptx/instructions/Instructions.h"

namespace tilecheck::emulator::ptx {
namespace {

/// Between the rows of 16 bytes in memory and the registers. A matrix has 8 such rows, or for
/// `m16n16` 16.
class Transposition {
public:
  explicit Transposition(Syntax &syntax, bool loads) {
    bool isOfBytes = syntax.takeOne({"m8n8", loads ? "m16n16" : "m16n8"}) != "m8n8";
    syntax.takeOne({isOfBytes ? "b8" : "b16"});
    if (syntax.take("trans"))
      kind = !isOfBytes ? Kind::Halves : loads ? Kind::LoadedBytes : Kind::StoredBytes;
    syntax.require(!isOfBytes || kind != Kind::None, "this form of it is not known");
  }

  unsigned registersPerMatrix() const { return kind == Kind::LoadedBytes ? 2 : 1; }

  void apply(std::span<Row> rows) const {
    if (kind == Kind::Halves)
      transpose(rows);
    if (kind != Kind::LoadedBytes && kind != Kind::StoredBytes)
      return;
    for (size_t first = 0; first < rows.size(); first += registersPerMatrix()) {
      auto *to = reinterpret_cast<uint8_t *>(&rows[first]);
      std::array<uint8_t, 2 * sizeof(Row)> from;
      std::copy_n(to, registersPerMatrix() * sizeof(Row), from.begin());
      for (unsigned at = 0; at < registersPerMatrix() * sizeof(Row); ++at) {
        unsigned index = at / sizeof(Row), lane = at / 4 % warpSize, byte = at % 4;
        if (kind == Kind::LoadedBytes)
          to[at] = from[(lane % 4 * 4 + byte) * 16 + lane / 4 + 8 * index];
        else
          to[(lane % 4 * 2 + byte % 2) * 16 + lane / 4 + 8 * (byte / 2)] = from[at];
      }
    }
  }

private:
  enum class Kind : uint8_t { None, Halves, LoadedBytes, StoredBytes };

  Kind kind = Kind::None;
};

} // namespace

// Each lane gives the address of one row.
Action decodeMatrixMove(Syntax &syntax) {
  bool loads = syntax.mnemonic() == "ldmatrix";
  syntax.takeOne({"sync"});
  syntax.takeOne({"aligned"});
  Transposition transposition(syntax, loads);
  unsigned count =
      (syntax.takeOne({"x1", "x2", "x4"}).back() - '0') * transposition.registersPerMatrix();
  syntax.require(count <= 4, "this form of it is not known");
  Space space = syntax.takeSpace();
  Operands matrices = loads ? syntax.destinations(b32, count) : Operands();
  Address address = syntax.address(space);
  if (!loads)
    matrices = syntax.sources(b32, count);
  syntax.gather();
  return [=](Step &step) -> Result<Flow> {
    if (step.active == 0)
      return Flow::Next;
    Addresses addresses = step.read(address);
    addresses.low = step.fromAllLanes(addresses.low);
    step.beginAccess({loads ? Access::Kind::Read : Access::Kind::Write});
    LaneBytes rows;
    std::span<Row> values = std::span(rows.rows).first(count);
    for (unsigned matrix = 0; !loads && matrix < count; ++matrix)
      values[matrix] = step.fromAllLanes(step.readWords(matrices[matrix]));
    if (!loads)
      transposition.apply(values);
    Request request{addresses, allLanes >> (warpSize - 8 * count), 16, loads ? "reads" : "writes"};
    TILECHECK_TRY(step.locateEach(request, [&](Places &places) -> Status {
      if (!loads)
        return step.storeUpwards(places, rows.data());
      TILECHECK_TRY(step.touch(places));
      places.load(rows.data(), places.size);
      return {};
    }));
    if (loads) {
      transposition.apply(values);
      step.warp.registers.write(matrices, values.data(), step.active);
    }
    return Flow::Next;
  };
}

Action decodeTransposition(Syntax &syntax) {
  for (StringRef word : {"sync", "aligned", "m8n8", "trans", "b16"})
    syntax.takeOne({word});
  Operand target = syntax.destination(b32);
  Operand source = syntax.source(b32);
  syntax.gather();
  return [=](Step &step) {
    Row matrix = step.fromAllLanes(step.readWords(source));
    transpose({&matrix, 1});
    step.write(target, matrix);
    return Flow::Next;
  };
}

} // namespace tilecheck::emulator::ptx
