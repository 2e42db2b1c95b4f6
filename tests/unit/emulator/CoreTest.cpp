// The core runs another instruction set than PTX: one with 64 lanes, and a few fixed instructions.
#include "emulator/core/Step.h"
#include "support/Text.h"

#include <gmock/gmock.h>

namespace tilecheck::emulator {
namespace {

/// A thread has one register, which starts as its number. `Mirror` loads the word of the thread at
/// the other end of the block.
enum class Op : uint8_t { Publish, Barrier, Mirror, Store, StorePastEnd };

struct WideProgram final : Program {
  explicit WideProgram(std::vector<Op> ops) : ops(std::move(ops)) { warpSize = 64; }

  std::unique_ptr<Block> makeBlock(Cluster &cluster, uint32_t rank) const override;
  size_t instructionCount() const override { return ops.size(); }
  uint64_t bytesOfBlock(uint32_t threads) const override { return 4 * threads; }
  CodeQuote quote(uint32_t index, std::string lead) const override { return {lead, index + 1}; }
  std::string_view nameOf(Conflict::Lack) const override { return "a fence"; }
  std::string nameInTensorMemory(uint32_t offset) const override { return concat(offset); }

  std::vector<Op> ops;
  uint64_t output = 0;
};

class WideBlock final : public Block {
public:
  WideBlock(const WideProgram &program, Cluster &cluster, uint32_t rank)
      : Block(cluster, rank), program(program) {
    for (Wave &wave : waves)
      warps.push_back(&wave);
  }

  bool hasDiverged() const override { return false; }
  llvm::SmallVector<uint32_t> positionsOf(const Warp &warp) const override {
    return {waves[warp.index].next};
  }

protected:
  void reset() override {
    for (Wave &wave : waves) {
      wave.next = 0;
      for (unsigned lane = 0; lane < 64; ++lane)
        wave.rows[lane / rowLanes][lane % rowLanes] = 64 * wave.index + lane;
    }
  }

  Result<bool> takeTurn(Warp &warp) override {
    Wave &wave = waves[warp.index];
    if (program.ops[wave.next] == Op::Barrier)
      arrive(warp, 0, std::nullopt, /*waits=*/true);
    else
      for (unsigned first : {0, 32})
        TILECHECK_TRY(access(wave, first));
    ++device.record.instructions;
    warp.hasExited = ++wave.next == program.ops.size();
    return true;
  }

  Status checkLeftovers() override { return {}; }
  llvm::hash_code hashOfState() override { return waves[0].next + waves[1].next; }

private:
  struct Wave : Warp {
    uint32_t next = 0;
    std::array<Row, 2> rows;
  };

  Status access(Wave &wave, unsigned firstLane) {
    Op op = program.ops[wave.next];
    Addresses addresses{op >= Op::Store ? Space::Global : Space::Shared, {}, {}};
    for (unsigned lane = 0; lane < rowLanes; ++lane) {
      uint64_t thread = 64 * wave.index + firstLane + lane;
      uint64_t address = 4 * (op == Op::Mirror ? 127 - thread : thread);
      address += op >= Op::Store ? program.output + (op == Op::StorePastEnd ? 4 : 0) : 0;
      addresses.low[lane] = address;
      addresses.high[lane] = address >> 32;
    }
    auto *words = reinterpret_cast<std::byte *>(&wave.rows[firstLane / rowLanes]);
    Step step(*this, wave, wave.next, allLanes, firstLane);
    step.beginAccess({op == Op::Mirror ? Access::Kind::Read : Access::Kind::Write});
    return step.locateEach({addresses, allLanes, 4, "moves"}, [&](Places &places) -> Status {
      if (op != Op::Mirror)
        return step.store(places, words);
      TILECHECK_TRY(step.touch(places));
      places.load(words, 4);
      return {};
    });
  }

  const WideProgram &program;
  std::array<Wave, 2> waves;
};

std::unique_ptr<Block> WideProgram::makeBlock(Cluster &cluster, uint32_t rank) const {
  return std::make_unique<WideBlock>(*this, cluster, rank);
}

Result<std::vector<uint32_t>> run(std::vector<Op> ops) {
  GlobalMemory memory;
  WideProgram program(std::move(ops));
  program.output = memory.allocate("out", Bytes(512));
  TILECHECK_TRY(launch(program, {.threads = 128, .sharedBytes = 512}, memory));
  std::vector<uint32_t> words(128);
  std::memcpy(words.data(), memory.from(program.output).data(), 512);
  return words;
}

using enum Op;

TEST(Core, RunsWarpsOf64Lanes) {
  Result<std::vector<uint32_t>> words = run({Publish, Barrier, Mirror, Store});
  ASSERT_TRUE(words) << words.failure().message;
  for (uint32_t thread = 0; thread < 128; ++thread)
    EXPECT_EQ((*words)[thread], 127 - thread);
}

TEST(Core, FindsTheFaultsOfSuchWarps) {
  Result<std::vector<uint32_t>> raced = run({Publish, Mirror, Store});
  ASSERT_FALSE(raced);
  EXPECT_EQ(raced.failure().signature.kind(), Fault::Race);
  Result<std::vector<uint32_t>> strayed = run({StorePastEnd});
  ASSERT_FALSE(strayed);
  EXPECT_THAT(strayed.failure().message, testing::HasSubstr("in lane 63 out of bounds"));
}

} // namespace
} // namespace tilecheck::emulator
