#include "tests/unit/oracle/Fixture.h"

#include "case/Override.h"
#include "interp/lower/Lower.h"
#include "support/Text.h"

namespace tilecheck {
namespace {

class GivenResults : public Executor {
public:
  explicit GivenResults(std::vector<Buffer> buffers) : buffers(std::move(buffers)) {}

  std::string_view name() const override { return "given"; }
  Result<Compilation> prepare(const Subject &subject) override {
    return Compilation{subject.source.options, subject.source.target};
  }
  Result<Verdict> execute(Reference &reference) override { return reference.examine(buffers); }

private:
  std::vector<Buffer> buffers;
};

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
  Result<Plan> plan = planKernel(textOf(kernel), "kernel.ttir", "");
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
  GivenResults executor(std::move(buffers));
  return judge({source, *plan, *launch}, executor, kernel.settings);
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
  const json::Object *elements = verdict.fields.getObject("elements");
  auto count = [&](const char *key) { return elements ? elements->getInteger(key).value() : -1; };
  return {count("exact"), count("bounded"), count("undetermined")};
}

} // namespace tilecheck
