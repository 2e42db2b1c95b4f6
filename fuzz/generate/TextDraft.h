// The program that is being written. It is copied before each step, so that a step can be undone.
#pragma once

#include "fuzz/generate/Inputs.h"
#include "fuzz/generate/Profile.h"
#include "support/Text.h"

#include <functional>
#include <optional>

namespace tilecheck::generate {

struct Line {
  enum class Kind : uint8_t {
    Kept,
    /// Left out unless `value` is used.
    Pure,
    /// Shows `value` to the run that tries the step.
    Watch,
  };

  std::string text;
  Kind kind = Kind::Kept;
  size_t value = 0;
};

/// A value that a loop passes from trip to trip.
struct Carried {
  Value first, current, next;
  /// Whether its last value is a result, and not only the loop's own state.
  bool isResult = true;
  /// If the loop around this one carries it too: its index there.
  std::optional<size_t> outer;
};

/// What is known of a loop's trips.
struct Trips {
  Value counter, lower, upper, step;
  int64_t most = 1;
};

/// Offsets that no other lane, trip or program has.
struct Placing {
  Value offsets;
  std::optional<Value> mask;
};

struct Block {
  enum class Kind : uint8_t { Kernel, Loop, Arm, Callee, Combiner };

  Kind kind = Kind::Kernel;
  std::vector<Line> lines;
  /// What later rules may use. Each of `data` must come to affect a stored value.
  Values data;
  /// Scalars: i32 with bounds that hold in every launch, and i1.
  Values indices, conditions;
  /// Conditions that hold wherever the block runs.
  Values truths;
  /// Several buffers may be accessed at the same offsets.
  std::vector<Placing> placings;
  std::optional<Trips> trips;
  std::vector<Carried> carried;
};

class TextDraft {
public:
  TextDraft(Random &random, const Profile &profile) : random(random), profile(profile) {}

  bool has(Feature feature) const { return profile.has(feature); }
  /// Never true without the feature.
  bool draws(Feature feature, unsigned percent) { return has(feature) && random.percent(percent); }

  /// A name for a value that no line defines yet.
  Value declare(Type type, Facts facts = {});
  /// Writes `%v = op`. It is left out if nothing uses it.
  Value pure(Type type, const std::string &op, Facts facts = {});
  /// Writes `results = op`, or `op` if there are none.
  void write(const std::string &op, const Values &results = {});
  /// Writes the lines of a block that has been closed, one level in.
  void write(const Block &body);
  /// Makes a value available to later rules, and watches it. It counts as unused from here on.
  Value offer(Value value);
  /// The step is undone if the value is open, or always the same.
  void watch(const Value &value);
  /// The ids of the values that are watched. Only between steps, as is `forgetWatches`.
  std::vector<size_t> watched() const;
  void forgetWatches();
  const Type &typeOf(size_t id) const { return types[id]; }
  bool isUsed(const Value &value) const { return used[value.id]; }
  /// For a value that is about to be used, so that no other operand takes it for unused.
  void markUsed(const Value &value) { used[value.id] = true; }

  Block &block() { return blocks.back(); }
  /// Runs `fill` in a new block, and gives that block.
  Block nest(Block inner, const std::function<void()> &fill);
  /// Runs `fill` just before the op that holds the current block.
  Value outside(const std::function<Value()> &fill);
  bool isInLoop() const { return blocks.back().kind == Block::Kind::Loop; }
  size_t depth() const { return blocks.size() - 1; }
  /// One list of all the blocks around, outermost first.
  Values visible(Values Block::*list) const;
  std::vector<Trips> loops() const;
  /// The most times that one program runs the current block.
  int64_t repeats() const;

  /// Makes `body` a function, and calls it. What it uses from outside is passed to it.
  Values call(const Block &body, const Values &results);

  /// The whole module, as it would be if it ended here.
  std::string text() const;

  Random &random;
  const Profile &profile;
  std::vector<Block> blocks{1};
  Inputs inputs;
  /// Tells the programs of the grid apart, if there are several.
  std::optional<Value> program;
  /// The definitions of layouts.
  std::vector<std::string> aliases;
  size_t opCount = 0;
  /// About how many lanes one program computes.
  int64_t work = 0;
  /// Whether the step may hold code that the first launch never runs.
  bool mayIdle = false;

private:
  void noteUses(const std::string &text);
  size_t callDepth() const;

  std::vector<Type> types;
  std::vector<bool> used;
  /// For each value, how many calls deep it is defined.
  std::vector<size_t> callDepths;
  std::vector<Line> callees;
};

} // namespace tilecheck::generate
