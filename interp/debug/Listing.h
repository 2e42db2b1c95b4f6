// A kernel as its author sees it: ops, grouped into the statements of the source.
#pragma once

#include "interp/debug/Sources.h"
#include "interp/plan/Outline.h"

#include <span>

namespace tilecheck::debug {

/// Before op `index` of a block, or at its end.
struct Position {
  uint32_t block = 0;
  uint32_t index = 0;
};

class Listing {
public:
  struct OpFacts {
    uint32_t index = 0;
    /// The first line of its statement; without a source location, its line in the IR.
    Line statement;
    bool beginsStatement = false;
    /// Whether a step by lines, or a breakpoint at its line, stops before it.
    bool isLineStop = false;
  };
  struct BlockFacts {
    /// Whether it belongs to a function of Triton's own.
    bool isLibrary = false;
    /// Whether it is part of a reduction, scan or map, where no observer is called.
    bool isInBody = false;
  };

  /// `sources` must hold the IR's text.
  Listing(const Plan &plan, Outline outline, Sources &sources);

  const Site &siteOf(uint32_t op) const { return plan.sites[outline.ops[op].site]; }
  bool isCall(uint32_t op) const { return siteOf(op).op == "tt.call"; }
  Position positionOf(uint32_t op) const { return {outline.ops[op].block, ops[op].index}; }
  /// None at the end of a block.
  std::optional<uint32_t> opAt(Position position) const;
  /// The innermost op that the instruction belongs to.
  uint32_t ownerOf(Label label) const { return owners[label]; }
  /// The ops that begin with an instruction, outermost first. Some may have no instructions.
  std::span<const uint32_t> beginningAt(Label label) const { return beginnings[label]; }
  /// The ops that end with an instruction, innermost first.
  std::span<const uint32_t> endingAt(Label label) const { return endings[label]; }
  bool isEmpty(uint32_t op) const { return outline.ops[op].begin == outline.ops[op].end; }
  /// The statement that an op was written in, if its file can be read and fits the IR.
  const Statement *statementOf(uint32_t op) const;
  /// Whether it has locations that only passes make.
  bool isOptimized() const;
  /// `%x_3 = tt.load`.
  std::string heading(uint32_t op) const;

  const Plan &plan;
  const Outline outline;
  Sources &sources;
  std::vector<OpFacts> ops;
  std::vector<BlockFacts> blocks;

private:
  void findChangedFiles();
  void findStatements(uint32_t block);
  size_t periodOf(std::span<const uint32_t> run) const;

  std::vector<uint32_t> owners;
  std::vector<std::vector<uint32_t>> beginnings;
  std::vector<std::vector<uint32_t>> endings;
  /// For each file, by how many ops those that it names rightly outnumber the others.
  std::map<std::string, int> trust;
};

} // namespace tilecheck::debug
