#include "tools/cli/Help.h"

namespace tilecheck {

const char *helpFooter(std::string_view command) {
  if (command == "run")
    return R"(Example:
  tilecheck run kernel.ttir --grid 2 --arg 'x=iota(8)' --print

Exit codes:
  0  the kernel finished
  2  bad input or usage
  3  the kernel is at fault
  4  an unsupported op, or a limit)";
  if (command == "debug")
    return R"(Example:
  tilecheck debug kernel.ttir --grid 2 --program 1

Exit codes:
  0  the kernel finished, or was left before any fault
  2  bad input or usage
  3  the kernel is at fault
  4  an unsupported op, or a limit)";
  if (command == "diff")
    return R"(Example:
  tilecheck diff kernel.ttir --target cuda:90

Exit codes:
  0  agree            every comparable element is legal
  1  mismatch, crash  the compiler is wrong, or fails or hangs on valid input
  2  error            bad input or usage, or a missing tool
  3  undefined        the kernel itself is at fault
  4  inconclusive     an unsupported op, a limit, or nothing to compare)";
  if (command == "compile")
    return R"(Example:
  tilecheck compile kernel.ttir --target cuda:90 -o compiled

Exit codes:
  0  the kernel compiled
  1  the compiler fails or hangs on valid input
  2  bad input or usage, or no Triton
  4  the target lacks something that the kernel needs, or a limit)";
  if (command == "reduce")
    return R"(Example:
  tilecheck reduce crash.txt -o reduced

Exit codes:
  0  the failure is reduced, and the folder is written
  2  bad input or usage, a missing tool, or an input that does not fail every time
  4  an unsupported op, or a limit)";
  if (command == "print")
    return R"(Example:
  tilecheck print old.ttgir --for 3.6 -o new.ttgir

Exit codes:
  0  the IR is written
  2  bad input or usage
  4  an unsupported op, a limit, or IR that the release cannot express)";
  if (command == "gen")
    return R"(Example:
  tilecheck gen --seed 7 -o case

Exit codes:
  0  the cases are written
  2  bad input or usage
  4  a seed gives no program)";
  if (command == "fuzz")
    return R"(Example:
  tilecheck fuzz --time 10m -o out

Exit codes:
  0  no finding, or only suppressed ones
  1  findings, of this run or an earlier one
  2  bad usage, no Triton, or a full disk
  4  no program could be judged)";
  if (command == "report")
    return R"(Example:
  tilecheck report out -o report.html

Exit codes:
  0  the page is written, whatever the findings
  2  bad input or usage)";
  if (command == "replay")
    return R"(Example:
  tilecheck replay out --python old/bin/python --python new/bin/python

Exit codes:
  0  every case agrees
  1  some case shows a mismatch or a crash
  2  else, bad input or usage, or a missing tool
  3  else, some kernel is at fault
  4  else, some case is inconclusive)";
  if (command == "doctor")
    return R"(Example:
  tilecheck doctor --python venv/bin/python

Exit codes:
  0  the check is done, whatever is missing
  2  bad usage)";
  return R"(Exit codes:
  0  agree            every comparable element is legal, or the job is done
  1  mismatch, crash  the compiler is wrong, or fails or hangs on valid input
  2  error            bad input or usage, or a missing tool
  3  undefined        the kernel itself is at fault
  4  inconclusive     an unsupported op, a limit, or nothing to compare

`tilecheck SUBCOMMAND --help` gives an example, and what they mean there.)";
}

} // namespace tilecheck
