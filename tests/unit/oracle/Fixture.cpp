#include "tests/unit/oracle/Fixture.h"

#include "case/Override.h"
#include "interp/lower/Lower.h"
#include "support/Text.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"

namespace tilecheck {
namespace {

std::string textOf(const Kernel &kernel) {
  std::string tile = concat("tensor<", kernel.lanes, "x");
  std::string text =
      concat("!e = ", kernel.type, "\n!t = ", tile, "!e>\n!i = ", tile, "i32>\n!b = ", tile,
             "i1>\n!p = ", tile, "!tt.ptr<!e>>\n",
             "tt.func public @k(%x: !tt.ptr<!e> loc(\"x\"), %y: !tt.ptr<!e> loc(\"y\"),"
             " %out: !tt.ptr<!e> loc(\"out\")) {\n%pid = tt.get_program_id x : i32\n"
             "%i = tt.make_range {start = 0 : i32, end = ",
             kernel.lanes, " : i32} : !i\n");
  for (const char *name : {"x", "y", "out"})
    text += concat("%s", name, " = tt.splat %", name, " : !tt.ptr<!e> -> !p\n%p", name,
                   " = tt.addptr %s", name, ", %i : !p, !i\n");
  return concat(text, kernel.body, "\ntt.return\n}\n");
}

Result<Verdict> judgeKernel(const Kernel &kernel, const std::vector<std::string> &results) {
  Result<Plan> plan = planKernel({.text = textOf(kernel), .path = "kernel.ttir"});
  TILECHECK_TRY(plan);
  Case source{.grid = {kernel.programs, 1, 1}, .target = kernel.target, .options = kernel.options};
  for (const std::string &argument : {"x=" + kernel.x, "y=" + kernel.y, "out=" + kernel.out})
    TILECHECK_TRY(applyArgument(source, plan->signature, argument));
  Result<Launch> launch = bind(source, plan->signature);
  TILECHECK_TRY(launch);

  Case after = source;
  for (const std::string &result : results)
    TILECHECK_TRY(applyArgument(after, plan->signature, result));
  std::vector<Buffer> buffers = source.buffers;
  for (Buffer &buffer : buffers)
    buffer = after.buffers[after.findBuffer(buffer.name).value()];
  llvm::SmallString<128> folder;
  EXPECT_FALSE(llvm::sys::fs::createUniqueDirectory("oracle", folder));
  llvm::scope_exit cleanUp([&] { EXPECT_FALSE(llvm::sys::fs::remove_directories(folder)); });
  source.folder = folder.str();
  source.launchIsChanged = false;
  TILECHECK_TRY(saveCase(source, source.folder, &buffers));
  Notes notes;
  return Checker(kernel.settings, notes).check({source, *plan, *launch}, Against::Recorded);
}

} // namespace

Verdict Kernel::judged(const std::string &actual, const std::vector<std::string> &others) const {
  std::vector<std::string> results = others;
  results.push_back("out=" + actual);
  Result<Verdict> verdict = judgeKernel(*this, results);
  if (!verdict)
    ADD_FAILURE() << verdict.failure().summary() << "\n" << verdict.failure().detail;
  return verdict ? *verdict : Verdict::of(verdict.failure());
}

std::string elementwise(const std::string &ops) {
  return concat("%a = tt.load %px : !p\n%b = tt.load %py : !p\n", ops, "\ntt.store %pout, %r : !p");
}

std::string reduction(const std::string &result, const std::string &op,
                      const std::string &operand) {
  return concat(result, " = \"tt.reduce\"(", operand, ") <{axis = 0 : i32}> ({\n",
                "^bb0(%u: !e, %v: !e):\n%w = ", op,
                " %u, %v : !e\ntt.reduce.return %w : !e\n}) : (!t) -> !e\n");
}

std::array<int64_t, 3> countsOf(const Verdict &verdict) {
  if (!verdict.elements)
    return {-1, -1, -1};
  auto [exact, bounded, undetermined] = verdict.elements->counts;
  return {static_cast<int64_t>(exact), static_cast<int64_t>(bounded),
          static_cast<int64_t>(undetermined)};
}

} // namespace tilecheck
