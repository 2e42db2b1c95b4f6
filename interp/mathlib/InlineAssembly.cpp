// Binds inline PTX to its operands as Triton and LLVM do, and runs it on tiles.
#include "emulator/ptx/lanes/Decoder.h"
#include "emulator/ptx/lanes/Execute.h"
#include "interp/mathlib/Assembly.h"
#include "interp/mathlib/Call.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <cstring>

namespace tilecheck {
namespace {

using llvm::StringRef;

constexpr size_t maxTextSize = size_t{1} << 20;
constexpr unsigned maxPack = 1024;

/// The bits of a lane, with a NaN's payload.
uint64_t loadBits(const void *lanes, Scalar type, size_t lane) {
  if (!isFloat(type))
    return readLane<int64_t>(lanes, type, lane);
  uint64_t bits = 0;
  if (type == Scalar::F64)
    std::memcpy(&bits, static_cast<const double *>(lanes) + lane, sizeof bits);
  else
    narrowFloats(static_cast<const float *>(lanes) + lane, &bits, 1, type);
  return bits;
}

void storeBits(void *lanes, Scalar type, size_t lane, uint64_t bits) {
  if (!isFloat(type))
    writeIntegerLane(lanes, type, lane, bits);
  else if (type == Scalar::F64)
    std::memcpy(static_cast<double *>(lanes) + lane, &bits, sizeof bits);
  else
    widenFloats(&bits, static_cast<float *>(lanes) + lane, 1, type);
}

class AssemblyFunction final : public LaneFunction {
public:
  AssemblyFunction(Assembly assembly, unsigned pack) : assembly(std::move(assembly)), group(pack) {}

  unsigned pack() const override { return group; }

  bool fusesOperands() const override {
    return llvm::any_of(assembly.code, [](const ptx::Operation &operation) {
      return mayBeFused(operation) && operation.opcode != ptx::Opcode::Multiply;
    });
  }

  bool mayApproximate() const override {
    return llvm::any_of(assembly.code, [](const ptx::Operation &operation) {
      return operation.has(ptx::Approximate | ptx::FullRange);
    });
  }

  bool evaluate(std::span<const void *const> operands, std::span<void *const> results,
                size_t lanes) const override {
    llvm::SmallVector<ptx::WarpRegister, 8> registers;
    for (size_t first = 0; first < lanes; first += ptx::warpSize * group) {
      size_t threads = std::min(ptx::warpSize, (lanes - first) / group);
      registers.assign(assembly.registerCount, {});
      for (auto [i, input] : llvm::enumerate(assembly.inputs)) {
        const void *array = operands[i / group];
        for (size_t thread = 0, lane = first + i % group; thread < threads; ++thread, lane += group)
          registers[input.index][thread] |=
              input.type.extend(loadBits(array, input.type.scalar, lane)) << input.offset;
      }
      if (!run(registers, ~uint32_t{0} >> (ptx::warpSize - threads)))
        return false;
      for (auto [i, output] : llvm::enumerate(assembly.outputs)) {
        void *array = results[i / group];
        for (size_t thread = 0, lane = first + i % group; thread < threads; ++thread, lane += group)
          storeBits(array, output.type.scalar, lane,
                    registers[output.index][thread] >> output.offset);
      }
    }
    return true;
  }

  void bound(std::span<const Legal> operands, std::span<Legal> results) const override {
    boundAssembly(assembly, operands, results);
  }

private:
  bool run(std::span<ptx::WarpRegister> registers, uint32_t active) const {
    std::span<const ptx::Operation> code = assembly.code;
    for (size_t spent = 0; spent < maxAssemblyOperations; spent += code.size()) {
      for (const ptx::Operation &operation : code)
        ptx::execute(operation, registers, active);
      active &= assembly.repeats ? ptx::lanesPassing(*assembly.repeats, registers) : 0;
      if (!active)
        return true;
      code = std::span(assembly.code).subspan(assembly.restart);
    }
    return false;
  }

  Assembly assembly;
  unsigned group;
};

template <typename... Parts>
Failure refuse(const Parts &...parts) {
  return inconclusive("", printable(concat("inline assembly: ", parts...)));
}

enum class Direction : uint8_t { In, Out };

/// Gives each `$N` its register, and each lane its place in one.
class Binder {
public:
  Binder(StringRef text, unsigned pack, ptx::Decoder &decoder) : pack(pack), decoder(decoder) {
    for (StringRef part : llvm::split(text, ','))
      if (StringRef constraint = part.trim(); !constraint.empty() && !constraint.starts_with('~'))
        constraints.push_back(constraint);
  }

  /// Triton packs lanes of less than 32 bits into registers, the first in the lowest bits.
  Status bind(std::span<const Scalar> types, Direction direction,
              std::vector<ptx::Operand> &places) {
    for (Scalar type : types) {
      unsigned width = bitWidth(type);
      unsigned together = std::clamp(32 / width, 1U, pack);
      if (pack % together != 0 || (width < 8 && (pack > 1 || isFloat(type))))
        return refuse("packing ", pack, " lanes of ", nameOf(type), " is not supported");
      for (unsigned lane = 0; lane < pack; ++lane) {
        if (lane % together == 0)
          TILECHECK_TRY(addRegister(together * width, direction));
        places.push_back({{type}, indices.back(), static_cast<uint8_t>(lane % together * width)});
      }
    }
    return {};
  }

  Status finish() const { return indices.size() == constraints.size() ? Status() : miscounted(); }

private:
  Failure miscounted() const {
    return badInput("", concat("inline assembly: its ", plural(constraints.size(), "constraint"),
                               " must give one `=` output for each register of the results, and "
                               "then one input for each register of the operands"));
  }

  Status addRegister(unsigned bits, Direction direction) {
    bool isOutput = direction == Direction::Out;
    size_t number = indices.size();
    if (number == constraints.size() || constraints[number].starts_with('=') != isOutput)
      return miscounted();
    StringRef letter = constraints[number].ltrim("=&");
    // A number ties an input to the register of that output.
    size_t tied = 0;
    bool isTied = !isOutput && !letter.getAsInteger(10, tied) && tied < number &&
                  constraints[tied].starts_with('=');
    if (isTied)
      letter = constraints[tied].ltrim("=&");
    unsigned width = llvm::StringSwitch<unsigned>(letter)
                         .Case("b", 1)
                         .Cases({"c", "h"}, 16)
                         .Cases({"r", "f"}, 32)
                         .Cases({"l", "d", "N"}, 64)
                         .Case("n", bits)
                         .Default(0);
    // LLVM may convert a narrower value on its way into a float register.
    if (width < bits || ((letter == "f" || letter == "d") && width != bits))
      return refuse("the constraint `", constraints[number], "` for a value of ",
                    plural(bits, "bit"), " is not supported");
    std::string name = concat("$", number);
    indices.push_back(isTied ? decoder.alias(name, indices[tied]) : decoder.declare(name, width));
    return {};
  }

  unsigned pack;
  ptx::Decoder &decoder;
  std::vector<StringRef> constraints;
  std::vector<uint32_t> indices;
};

/// Rewrites LLVM's `${3}` as `$3`.
std::string withPlainOperands(StringRef text) {
  std::string result;
  while (!text.empty()) {
    StringRef digits = text.starts_with("${") ? text.substr(2).take_while(llvm::isDigit) : "";
    bool isBraced = !digits.empty() && text.substr(2 + digits.size()).starts_with('}');
    result += text.front();
    result += isBraced ? digits : "";
    text = text.substr(isBraced ? digits.size() + 3 : 1);
  }
  return result;
}

/// PTX has no underscore in a mnemonic, and AMD's assembly has one in each.
Status refuseAmd(StringRef text) {
  StringRef mnemonic = text.ltrim().take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
  for (StringRef prefix : {"v_", "s_", "ds_", "buffer_", "global_", "flat_"})
    if (mnemonic.starts_with(prefix))
      return refuse("the AMD instruction `", mnemonic.take_front(80), "` is not supported");
  return {};
}

/// Declares the special registers whose values no program can foresee. Nothing ever writes them.
void declareUnforeseeable(ptx::Decoder &decoder, StringRef text) {
  for (StringRef name : {"%clock", "%clock_hi", "%globaltimer_lo", "%globaltimer_hi", "%smid",
                         "%nsmid", "%warpid", "%nwarpid", "%clock64", "%globaltimer", "%gridid"})
    if (text.contains(name))
      decoder.declare(name.str(), 64);
}

/// Whether it only makes a program wait, or lets the next launch begin.
bool affectsOnlyTiming(const ptx::Statement &statement) {
  return statement.name == "griddepcontrol.wait" ||
         statement.name == "griddepcontrol.launch_dependents" || statement.name == "nanosleep.u32";
}

} // namespace

Result<LaneFunctionPtr> compileInlineAssembly(std::string_view text, std::string_view constraints,
                                              unsigned pack, std::span<const Scalar> operands,
                                              std::span<const Scalar> results, Flushing flushing) {
  if (pack == 0)
    return badInput("", "inline assembly: packed_element must be at least 1");
  if (text.size() > maxTextSize || pack > maxPack)
    return refuse("the limits are ", maxTextSize, " bytes of text and ", maxPack, " packed lanes");
  TILECHECK_TRY(refuseAmd(text));

  Assembly assembly;
  assembly.flushing = flushing;
  ptx::Decoder decoder;
  Binder binder(constraints, pack, decoder);
  TILECHECK_TRY(binder.bind(results, Direction::Out, assembly.outputs));
  TILECHECK_TRY(binder.bind(operands, Direction::In, assembly.inputs));
  TILECHECK_TRY(binder.finish());
  declareUnforeseeable(decoder, text);

  Result<std::vector<ptx::Statement>> statements = ptx::readStatements(withPlainOperands(text));
  if (!statements)
    return inconclusive("", statements.failure().message);
  llvm::erase_if(*statements, affectsOnlyTiming);
  ptx::Routine routine = TILECHECK_GET(ptx::decodeRoutine(*statements, decoder));
  static_cast<ptx::Routine &>(assembly) = std::move(routine);
  assembly.registerCount = decoder.registerCount();
  return LaneFunctionPtr(std::make_shared<AssemblyFunction>(std::move(assembly), pack));
}

} // namespace tilecheck
