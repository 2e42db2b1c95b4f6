// Answers questions about a program that has stopped.
#pragma once

#include "interp/debug/Array.h"
#include "interp/debug/Variables.h"

namespace tilecheck::debug {

/// A program as it was when it stopped.
struct Snapshot {
  uint32_t program = 0;
  Position position;
  std::vector<Tile> registers;
  /// For each instruction, a time that grows with its latest run, or 0.
  std::vector<uint64_t> ranAt;
};

/// The type and the lanes of a value, or what else there is to say of it, on one line.
std::string summarize(const Outline::Value &value, const Plan &plan,
                      llvm::function_ref<const Tile &(Register)> tileIn,
                      std::span<const Buffer> buffers);

class Inspector {
public:
  using Lines = std::vector<std::string>;

  /// Names are those of the caller that lies `depth` calls out from where the program is.
  Inspector(const Listing &listing, const Variables &variables, const Launch &launch,
            const Snapshot &snapshot, size_t depth);

  /// The place of the op, and then of each call that led to it.
  std::vector<SourceLoc> backtrace() const;
  Lines listVariables() const;
  Lines listOperands() const;
  Lines listBuffers() const;

  // An expression is a name and perhaps subscripts, such as `x[0:4, -1]` or `%12`.

  Result<Lines> print(std::string_view expression) const;
  Result<Lines> printMemory(std::string_view expression) const;
  /// A buffer, the rest of one from a pointer, or what a tile of pointers leads to.
  Result<Array> memory(std::string_view expression) const;
  /// A value; but for a buffer or one pointer, its memory.
  Result<Array> contents(std::string_view expression) const;

private:
  Result<Variable> find(std::string_view name) const;
  Result<Array> evaluate(std::string_view expression) const;
  std::string summaryOfValue(uint32_t value) const;
  const Buffer *findBuffer(std::string_view name) const;

  const Listing &listing;
  const Variables &variables;
  const Launch &launch;
  const Snapshot &snapshot;
  Scope scope;
};

} // namespace tilecheck::debug
