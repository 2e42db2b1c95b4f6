// The operands and modifiers of the instructions in the tables of `alu/`, in each encoding.
#include "emulator/amdgcn/alu/Opcodes.h"
#include "emulator/amdgcn/alu/Operation.h"
#include "emulator/amdgcn/instructions/Instructions.h"

namespace tilecheck::emulator::amdgcn {
namespace {

using Rest = Destination::Rest;

Scalar typeOf(char letter) {
  constexpr StringRef letters = "mvusqlhxbyfd";
  using enum Scalar;
  constexpr std::array types{I1, I1, I16, I16, I64, I64, F16, F16, BF16, BF16, F32, F64};
  size_t index = letters.find(llvm::toLower(letter));
  return index == StringRef::npos ? I32 : types[index];
}

bool isSigned(char letter) { return letter == 's' || letter == 'l'; }

Operand wordOf(Operand pair, unsigned word) {
  if (pair.isRegister()) {
    pair.index += word;
    pair.count = 1;
  }
  return pair;
}

class Decoder {
public:
  Decoder(Syntax &syntax, const Opcode &opcode) : syntax(syntax), opcode(opcode) {
    std::tie(results, letters) = opcode.types.split(':');
  }

  Operation decode() {
    StringRef name = syntax.mnemonic();
    operation.loop = opcode.loop;
    operation.setsExec = name.starts_with("v_cmpx");
    if (name.starts_with("v_pk_"))
      decodePacked();
    else
      decodeSingle(name.starts_with("v_fma_mix"));
    if (syntax.isDpp())
      operation.dpp = std::make_shared<const Dpp>(syntax);
    if (bool clamps = syntax.take("clamp"); isFloat(typeOf(results[0])))
      operation.clamps = clamps;
    else if (clamps)
      operation.loop = opcode.saturating;
    syntax.require(operation.loop);
    return std::move(operation);
  }

private:
  /// `op_sel` chooses each source's half for the low result, and `op_sel_hi` for the high one.
  void decodePacked() {
    Scalar type = typeOf(results[0]);
    bool isWide = bitWidth(type) == 32;
    Operand target = syntax.vectors(isWide ? 2 : 1);
    std::array halves{syntax.takeList("op_sel"), syntax.takeList("op_sel_hi", 7)};
    std::array negated{syntax.takeList("neg_lo"), syntax.takeList("neg_hi")};
    syntax.require(isFloat(type) || (negated[0] | negated[1]) == 0);
    operation.parts.resize(2);
    for (auto [index, letter] : llvm::enumerate(letters)) {
      Operand operand = syntax.source(typeOf(letter), false, isWide ? 2 : 1);
      for (auto [half, part] : llvm::enumerate(operation.parts)) {
        // Each half of a move has a source of its own.
        bool isMove = syntax.mnemonic() == "v_pk_mov_b32";
        if (isMove && half != index)
          continue;
        bool isHigh = isIn(halves[isMove ? 0 : half], index);
        operand.negates = isIn(negated[half], index);
        syntax.require(!isWide || !isHigh || operand.isRegister() || operand.bits == 0);
        if (isWide)
          part.sources.emplace_back(wordOf(operand, isHigh), type);
        else
          part.sources.emplace_back(operand, typeOf(letter), Field::at(isHigh, 16),
                                    isSigned(letter));
      }
    }
    for (auto [half, part] : llvm::enumerate(operation.parts))
      part.destination = isWide ? Destination{wordOf(target, half), type}
                                : Destination{target, type, Field::at(half, 16), Rest::Kept};
  }

  /// In a mixed instruction, `op_sel_hi` says which sources are f16.
  void decodeSingle(bool isMixed) {
    Operation::Part &part = operation.parts.emplace_back();
    Destination &destination = part.destination;
    if (results[0] != 'm') {
      destination.type = typeOf(results[0]);
      destination.operand = syntax.vectors(bitWidth(destination.type) == 64 ? 2 : 1);
    }
    if (results.back() == 'm')
      operation.mask = syntax.scalars(2);

    unsigned halves = syntax.takeList("op_sel");
    unsigned narrow = isMixed ? syntax.takeList("op_sel_hi") : 0;
    for (auto [index, letter] : llvm::enumerate(letters)) {
      bool isHalf = isIn(narrow, index) || bitWidth(typeOf(letter)) == 16;
      syntax.require(isHalf || isMixed || letter == 'c' || !isIn(halves, index));
      Field field = isHalf ? Field::at(isIn(halves, index), 16) : Field();
      if (syntax.isSdwa())
        field = takeField(syntax, index == 0 ? "src0_sel" : index == 1 ? "src1_sel" : "");
      addSource(part, isIn(narrow, index) ? 'h' : letter, field);
    }

    bool isHigh = isIn(halves, letters.rtrim('c').size());
    syntax.require(!isHigh || llvm::isUpper(results[0]));
    if (llvm::isUpper(results[0])) {
      destination.field = Field::at(isHigh || syntax.mnemonic() == "v_fma_mixhi_f16", 16);
      destination.rest = Rest::Kept;
    } else if (syntax.isSdwa()) {
      destination.field = takeField(syntax, "dst_sel");
      StringRef rest = syntax.takeText("dst_unused").value_or("");
      destination.rest = rest == "UNUSED_PRESERVE" ? Rest::Kept
                         : rest == "UNUSED_SEXT"   ? Rest::Sign
                                                   : Rest::Zero;
    }
  }

  void addSource(Operation::Part &part, char letter, Field field) {
    Scalar type = typeOf(letter);
    switch (letter) {
    case '=': part.sources.emplace_back(part.destination.operand, part.destination.type); break;
    case 'm': part.sources.emplace_back(syntax.uniform(Scalar::I64), type); break;
    case 'v': part.sources.emplace_back(syntax.implied(vccRegister, 2), type); break;
    case 'c':
      part.sources.emplace_back(
          Operand{.kind = Operand::Kind::Integer,
                  .bits = static_cast<uint64_t>(syntax.takeNumber("bitop3", opcode.constant))},
          type);
      break;
    case 'x':
    case 'y': {
      Operand pair = syntax.source(type);
      syntax.require(field.shift == 0 && pair.kind != Operand::Kind::Real);
      for (unsigned half : {0, 1})
        part.sources.emplace_back(pair, type, Field::at(half, 16));
      break;
    }
    default:
      part.sources.emplace_back(syntax.source(type, isSigned(letter)), type, field,
                                isSigned(letter));
    }
  }

  Syntax &syntax;
  const Opcode &opcode;
  StringRef results;
  StringRef letters;
  Operation operation;
};

bool isApproximate(StringRef name) {
  return llvm::is_contained({"rcp", "rsq", "sqrt", "exp", "log", "sin", "cos"},
                            name.drop_front(2).split('_').first);
}

} // namespace

Field takeField(Syntax &syntax, StringRef modifier) {
  auto [kind, number] = syntax.takeText(modifier).value_or("DWORD").split('_');
  return number.empty() ? Field() : Field::at(number[0] - '0', kind == "BYTE" ? 8 : 16);
}

Action decodeVectorAlu(Syntax &syntax) {
  static const std::array tables{integerOpcodes(), floatOpcodes(), comparisonOpcodes()};
  for (const Opcodes &table : tables)
    if (const Opcode *opcode = lookUp(table, syntax.mnemonic())) {
      if (isApproximate(syntax.mnemonic()))
        syntax.program.approximations.emplace_back(syntax.index(), syntax.mnemonic());
      return actionOf(Decoder(syntax, *opcode).decode());
    }
  return {};
}

} // namespace tilecheck::emulator::amdgcn
