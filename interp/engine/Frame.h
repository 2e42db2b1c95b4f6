// One program in flight: its registers and its place in the code. It can be suspended and resumed.
#pragma once

#include "interp/engine/Machine.h"
#include "interp/engine/Waivers.h"
#include "interp/onchip/OnChipState.h"
#include "interp/tile/Tile.h"

namespace tilecheck {

/// What float ops compute beside one legal result.
enum class Domain : uint8_t {
  /// Nothing.
  Concrete,
  /// The interval of all legal results.
  Bounded,
  /// An interval that also stands for other orders of a combiner; see range/Loose-inl.h.
  Loose,
};

class Frame {
public:
  enum class State : uint8_t {
    Finished,
    /// It polls memory that only another program can change.
    Waiting,
    /// It gave up its turn, and can go on.
    Ready,
  };

  explicit Frame(Machine &machine) : machine(machine), registers(machine.plan.registers.size()) {}

  /// Makes the frame that of a program that has not begun.
  void start(uint32_t number);
  Result<State> resume();
  /// Runs the body of `owner` once, its parameters having been set, and gives its Return.
  Result<const Instruction *> runBody(const Instruction &owner);

  /// For an interceptor: does what the instruction would have done.
  Status runOwnHandler(const Instruction &instruction) {
    const Executable &executable = machine.executable;
    return executable.ownHandlers[executable.labelOf(instruction)](*this, instruction);
  }

  const TileType &typeOf(Register value) const { return machine.plan.registers[value]; }
  const TileType &operandType(const Instruction &instruction, size_t index) const {
    return typeOf(instruction.operands[index]);
  }
  const TileType &resultType(const Instruction &instruction, size_t index = 0) const {
    return typeOf(instruction.results[index]);
  }

  /// The tile, perhaps only affine, perhaps shuffled.
  Tile &operator[](Register value) { return registers[value]; }
  /// The tile with its values. It may be shuffled.
  const Tile &withValues(Register value);
  /// The tile with its values, where the order of lanes matters: a shuffle becomes a taint.
  Tile inOrder(Register value);
  /// The same, with every lane stored.
  Tile dense(Register value);
  /// The shuffle that every operand but the splats has, or 0.
  uint32_t commonShuffle(const Instruction &instruction) const;

  void setResult(const Instruction &instruction, Tile tile, size_t index = 0) {
    replace(registers[instruction.results[index]], std::move(tile));
  }

  /// The program's shared and tensor memory, and the work that is under way there.
  OnChipState &onChip();
  /// The partition that is running.
  Agent &agent() { return onChip().agent(current); }
  /// How many threads hold the tiles of the partition that is running.
  unsigned threadCount() const { return threads; }
  /// Clears `taint::unfinished` from the results of the dots that have been awaited.
  void finishDots(uint64_t awaited);

  uint64_t stepCount() const { return steps; }
  /// Whether the instruction that is running lies in the body of another.
  bool isInBody() const { return bodyDepth > 0; }
  bool isBounded() const { return domain != Domain::Concrete; }
  /// The taints of the conditions that led here.
  Taints controlTaints() const { return taintedBranches.empty() ? 0 : taintedBranches.back().all; }
  /// Notes a read through which the program may be waiting for another.
  void notePoll(const Instruction &read) {
    hasPolled = true;
    poll = &read;
  }
  /// The read that a waiting program polls with.
  const Instruction &lastPoll() const { return *poll; }

  /// "program (1, 0, 0), lane [2, 5]", for a stored lane of `tile`, which has the shape of `value`.
  std::string describeLane(const Tile &tile, Register value, size_t lane) const;
  /// A failure at `instruction`. `what` follows the op's name, and `where` is from describeLane.
  Failure fail(Failure::Kind kind, const Instruction &instruction, const Phrase &what,
               std::string_view where = {}) const;
  /// Checks a lane of operand `index` that decides what the kernel does. Poison is a failure, and
  /// some other taints get a warning. `tile` has the shape of the first operand. `role` is the
  /// lane's part, such as "its address", and `place` is where in memory it goes.
  Status observe(const Instruction &instruction, size_t index, const Tile &tile, size_t lane,
                 std::string_view role, std::optional<Place> place = {}) {
    return tile.taintsAt(lane) ? observeTaints(instruction, index, tile, lane, role, place)
                               : Status();
  }
  /// The same for a scalar or a view, which has no lanes to tell apart.
  Status observeWhole(const Instruction &instruction, const Tile &tile, std::string_view role) {
    return tile.taintsAt(0) ? observeTaints(instruction, std::nullopt, tile, 0, role) : Status();
  }
  /// Whether `observe` would have nothing to say of lanes with these taints.
  bool passesQuietly(const Instruction &instruction, Taints taints) const;
  Warning warning(const Instruction &instruction, const Phrase &what, std::string_view where) const;
  /// Gives that warning, unless it is waived.
  void warn(Check check, const Instruction &instruction, const Phrase &what,
            std::string_view where);
  /// Whether to go on, now that `check` has found something at `instruction`.
  bool isWaived(Check check, const Instruction &instruction) const;
  /// Marks a failure as one that a waiver of `check` would have let pass.
  Failure waivableAs(Check check, Failure failure) const;

  Machine &machine;
  uint32_t program = 0;
  Domain domain = Domain::Concrete;
  Fences fences;
  /// By the site of a load: the last place that it has found unwritten.
  std::map<uint32_t, Place> unwrittenReads;

private:
  /// As an assignment, at half its cost.
  template <typename... Source>
  static void replace(Tile &tile, Source &&...source) {
    std::destroy_at(&tile);
    std::construct_at(&tile, std::forward<Source>(source)...);
  }

  struct TaintedBranch {
    Label merge;
    Taints own;
    /// With those of the branches around it.
    Taints all;
  };

  /// A partition. While it runs, the frame holds its registers, branches and place.
  struct Partition {
    std::vector<Tile> registers;
    std::vector<TaintedBranch> taintedBranches;
    Label next = 0;
    unsigned threads = 0;
    bool isFinished = false;
    /// `OnChipState::version` when it last found that it had to wait.
    std::optional<uint64_t> stalledAt;
  };

  /// Runs from `label` until a Return or, if `mayYield`, until another program should have a turn.
  /// Only the kernel's own code is observed, and may yield to another program.
  enum class Level : uint8_t { Kernel, Body };
  Result<State> run(Label &label, Level level);
  /// Gives an observer the result of an instruction that nothing depends on.
  Status runDead(const Instruction &instruction, Observer &observer);
  Result<Label> branch(const Instruction &instruction);
  void merge(const Instruction &instruction);
  void move(const Instruction &instruction);
  /// Called at the end of a loop's trip.
  std::optional<State> endTrip();
  void spawn(const Instruction &instruction);
  Status leave(const Instruction &instruction);
  Status awaitPhase(const Instruction &instruction);
  /// Has the running partition try `instruction` again once another has done something.
  Status stall(const Instruction &instruction);
  /// Runs the next partition that may get further, if there is one.
  bool switchPartition();
  Failure describeDeadlock();
  std::string describeSelf() const;
  Status checkLimits(const Instruction &instruction);
  Status observeTaints(const Instruction &instruction, std::optional<size_t> index,
                       const Tile &tile, size_t lane, std::string_view role,
                       std::optional<Place> place = {});

  std::vector<Tile> registers;
  std::vector<TaintedBranch> taintedBranches;
  Label next = 0;
  unsigned threads = 0;
  /// Empty outside a Spawn. The default partition is the first.
  std::vector<Partition> partitions;
  unsigned current = 0;
  std::unique_ptr<OnChipState> onChipState;
  uint64_t steps = 0;
  /// Past this many steps, the limit is reached or the caller is due a report.
  uint64_t nextCheck = 0;
  unsigned bodyDepth = 0;
  const Instruction *poll = nullptr;
  bool hasPolled = false;
  uint32_t pollingTrips = 0;
  uint64_t versionAtTripStart = 0;
};

} // namespace tilecheck
