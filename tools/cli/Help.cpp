// What `--help` says below the flags.
#include "tools/cli/Options.h"

namespace tilecheck {
namespace {

struct Footer {
  std::string_view command, example, exitCodes;
};

// clang-format off
constexpr auto footers = std::to_array<Footer>({
    {"run", "kernel.ttir --grid 2 --arg 'x=iota(8)' --print", R"(
  0  the kernel finished
  2  bad input or usage
  3  the kernel is at fault
  4  an unsupported op, or a limit)"},
    {"debug", "kernel.ttir --grid 2 --program 1", R"(
  0  the kernel finished, or was left before any fault
  2  bad input or usage
  3  the kernel is at fault
  4  an unsupported op, or a limit)"},
    {"diff", "kernel.ttir --target cuda:90", R"(
  0  agree            every comparable element is legal
  1  mismatch, crash  the compiler is wrong, or fails or hangs on valid input
  2  error            bad input or usage, or a missing tool
  3  undefined        the kernel itself is at fault
  4  inconclusive     an unsupported op, a limit, or nothing to compare)"},
    {"compile", "kernel.ttir --target cuda:90 -o compiled", R"(
  0  the kernel compiled
  1  the compiler fails or hangs on valid input
  2  bad input or usage, or no Triton
  4  the target lacks something that the kernel needs, or a limit)"},
    {"reduce", "crash.txt -o reduced", R"(
  0  the failure is reduced, and the folder is written
  2  bad input or usage, a missing tool, or an input that does not fail every time
  4  an unsupported op, or a limit)"},
    {"print", "old.ttgir --for 3.6 -o new.ttgir", R"(
  0  the IR is written
  2  bad input or usage
  4  an unsupported op, a limit, or IR that the release cannot express)"},
    {"gen", "--seed 7 -o case", R"(
  0  the cases are written
  2  bad input or usage
  4  a seed gives no program)"},
    {"fuzz", "--time 10m -o out", R"(
  0  no finding, or only suppressed ones
  1  findings, of this run or an earlier one
  2  bad usage, no Triton, or a full disk
  4  no program could be judged)"},
    {"report", "out -o report.html", R"(
  0  the page is written, whatever the findings
  2  bad input or usage)"},
    {"replay", "out --python old/bin/python --python new/bin/python", R"(
  0  every case agrees
  1  some case shows a mismatch or a crash
  2  else, bad input or usage, or a missing tool
  3  else, some kernel is at fault
  4  else, some case is inconclusive)"},
    {"doctor", "--python venv/bin/python", R"(
  0  the check is done, whatever is missing
  2  bad usage)"},
});
// clang-format on

} // namespace

std::string helpFooter(std::string_view name) {
  for (const auto &[command, example, exitCodes] : footers)
    if (command == name)
      return concat("Example:\n  tilecheck ", command, " ", example, "\n\nExit codes:", exitCodes);
  return R"(Exit codes:
  0  agree            every comparable element is legal, or the job is done
  1  mismatch, crash  the compiler is wrong, or fails or hangs on valid input
  2  error            bad input or usage, or a missing tool
  3  undefined        the kernel itself is at fault
  4  inconclusive     an unsupported op, a limit, or nothing to compare

`tilecheck SUBCOMMAND --help` gives an example, and what they mean there.)";
}

} // namespace tilecheck
