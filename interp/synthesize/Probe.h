// One trial, which looks at each instruction before the engine runs it.
#pragma once

#include "interp/engine/Frame.h"
#include "interp/synthesize/Trial.h"

namespace tilecheck::inputs {

class Probe : public Interceptor {
public:
  Probe(Trials &trials, const Guess &guess, Launch &launch, const RunSettings &run,
        const TrialSettings &trial);

  Observation observe();
  Status handle(Frame &frame, const Instruction &instruction) override;

  /// If the trial stopped below a synthesized buffer: its parameter, and by how many bytes.
  std::optional<std::pair<size_t, int64_t>> shortfall;
  /// The steps of the instructions that a sketch left out.
  uint64_t savedSteps = 0;

private:
  /// Who has touched a place. Programs count from 1.
  struct Cell {
    uint32_t writer = 0;
    uint32_t firstReader = 0;
    uint32_t lastReader = 0;
    /// The store, and which access of the trial that was.
    Label label = 0;
    uint32_t access = 0;
  };

  Status step(Frame &frame, const Instruction &instruction, Label label);
  bool shouldStopBefore(uint32_t program) const;
  bool isLeftOut(const Instruction &instruction) const;
  Status check(Frame &frame, const Instruction &instruction, Label label);
  /// Gives whether the engine has to run the access, even in a sketch, to say what is wrong.
  Result<bool> prepareAccess(Frame &frame, const Instruction &instruction, Label label);
  Status reach(Frame &frame, const Instruction &instruction, uint32_t buffer, int64_t offset,
               size_t size);
  Status touch(Frame &frame, const Instruction &instruction, Label label, Place place);
  bool writesSameValue(Label label, uint32_t program, uint32_t other) const;
  void countNonFinite(Frame &frame, const Instruction &instruction, const Tile &mask, Tally &tally);
  Failure stopAt(const Fault &fault);

  Machine machine;
  const Plan &plan;
  const Memory &memory;
  Trials &trials;
  const Problem &problem;
  const Guess &guess;
  std::vector<Buffer> &buffers;
  const TrialSettings &trial;
  bool skipsFloats;
  /// For each buffer that is synthesized, its parameter.
  std::vector<std::optional<size_t>> owners;
  std::vector<std::vector<Cell>> cells;
  uint32_t accesses = 0;
  uint64_t synthesizedBytes = 0;
  uint32_t runningProgram = 0;
  uint64_t countedSteps = 0;
  bool hasStopped = false;
  Observation seen;
};

} // namespace tilecheck::inputs
