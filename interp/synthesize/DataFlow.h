// How values flow through a plan: what each depends on, and which of them are indices.
#pragma once

#include "interp/plan/Analysis.h"

namespace tilecheck::inputs {

/// A bit for each parameter, which stands for a buffer's contents and not for its address, and then
/// one for each `Source`.
using Sources = llvm::SmallBitVector;

enum class Source : uint8_t { ProgramX, ProgramY, ProgramZ, GridX, GridY, GridZ, Floats, Count };

constexpr unsigned axisCount = 3;
constexpr Source programAlong(unsigned axis) { return static_cast<Source>(axis); }
constexpr Source gridAlong(unsigned axis) { return static_cast<Source>(axisCount + axis); }

/// What an integer that was not loaded counts through.
struct Index {
  /// How far it goes in one block: a range's length, a loop's step, or a program id's factor.
  int64_t width = 0;
  bool byLane = false;
  bool byProgram = false;
  bool byTrip = false;

  bool varies() const { return byLane || byProgram || byTrip; }
  bool operator==(const Index &) const = default;
};

struct Use {
  Label label = 0;
  unsigned operand = 0;
};

struct RegisterFlow {
  Sources sources;
  Index index;
  /// The integer in every lane, if that is a constant.
  std::optional<int64_t> constant;
  /// The last instruction that writes it.
  std::optional<Label> writer;
  /// By instructions that are not dead.
  std::vector<Use> uses;
  /// A loop passes it from one trip to the next.
  bool isCarried = false;
  /// It is carried, and compared to decide whether there is another trip.
  bool isCounter = false;
  bool isLoopCondition = false;
};

class DataFlow {
public:
  DataFlow(const Plan &plan, const std::vector<InstructionFacts> &facts);

  const RegisterFlow &operator[](Register value) const { return registers[value]; }
  Sources none() const { return Sources(bit(Source::Count)); }
  unsigned bit(Source source) const {
    return plan.parameters.size() + static_cast<unsigned>(source);
  }

  /// What decides whether the instruction runs.
  const Sources &controlOf(Label label) const { return control[label]; }
  /// What decides whether a memory access runs, and where its lanes go.
  Sources placeOf(Label access) const;
  /// What decides whether the instruction runs, and on what.
  Sources inputsOf(Label label) const;
  /// Whether it lies in the body of a reduction, a scan or a map.
  bool isInBody(Label label) const { return inBody[label]; }

  const Plan &plan;
  const std::vector<InstructionFacts> &facts;
  /// What addresses, masks, branches, assertions and hints depend on.
  Sources steering;

private:
  void link();
  void findLoops();
  bool spreadSources();
  bool spreadThroughMemory(Label label, Sources &inputs);
  bool spreadIndices();
  Index indexOf(const Instruction &instruction) const;
  void findSteering();

  std::vector<RegisterFlow> registers;
  std::vector<Sources> control;
  std::vector<bool> inBody;
  /// For each parameter, what is stored through it.
  std::vector<Sources> stored;
  /// What is put in on-chip memory, as integers and as floats.
  std::array<Sources, 2> onChip;
  Sources inTensorMaps;
};

/// The mask of a memory access, if it has one.
std::optional<Register> maskOf(const Instruction &access);

/// Whether the results hold the operands' bits, perhaps in other lanes or another width.
bool keepsNumbers(Opcode opcode);

} // namespace tilecheck::inputs
