#include "tests/unit/amdgcn/RegisterRuns.h"

#include "support/Text.h"
#include "support/Vectors.h"

#include "llvm/Support/SaveAndRestore.h"

#include <gtest/gtest.h>

namespace tilecheck::emulator::amdgcn {

void runOnRegisters(const std::string &code, const Registers &registers, Shape shape,
                    const std::function<void(const Registers &)> &check) {
  SCOPED_TRACE(code);
  size_t lanes = registers.front().size();
  shape.blocks = lanes / shape.threads;
  std::string loads, stores;
  Words memory;
  for (auto [i, words] : llvm::enumerate(registers)) {
    ASSERT_EQ(words.size(), size_t{shape.blocks} * shape.threads);
    llvm::append_range(memory, words);
    loads += concat("global_load_dword v", i, ", v127, s[100:101]\n", //
                    "v_add_u32 v127, ", 4 * lanes, ", v127\n");
    stores.insert(0, concat("v_subrev_u32 v127, ", 4 * lanes, ", v127\n", //
                            "global_store_dword v127, v", i, ", s[100:101]\n"));
  }
  Result<std::string> object =
      codeObjectOf(concat("s_mov_b64 s[100:101], s[4:5]\n"
                          "v_lshl_add_u32 v127, s2, 6, v0\n"
                          "v_lshlrev_b32 v127, 2, v127\n",
                          loads, "s_waitcnt vmcnt(0)\n", code,
                          "\ns_waitcnt lgkmcnt(0)\ns_mov_b64 exec, -1\n", stores),
                   1, shape);
  ASSERT_TRUE(object) << object.failure().message;

  for (Vectors vectors : {Vectors::Portable, Vectors::Avx2, Vectors::Avx512}) {
    if (vectors > hostVectors || testing::Test::HasFatalFailure())
      return;
    SCOPED_TRACE(concat("with the host's vectors of level ", static_cast<int>(vectors)));
    llvm::SaveAndRestore lowered(hostVectors, vectors);
    Result<Outcome> outcome = runCodeObject(*object, {memory}, shape);
    if (!outcome) {
      ADD_FAILURE() << outcome.failure().message;
      return;
    }
    Registers after = registers;
    for (auto [i, words] : llvm::enumerate(after))
      std::copy_n(&outcome->buffers[0][i * lanes], lanes, words.begin());
    check(after);
  }
}

std::string vectorsFrom(size_t first, size_t count) {
  return count == 1 ? concat("v", first) : concat("v[", first, ":", first + count - 1, "]");
}

} // namespace tilecheck::emulator::amdgcn
