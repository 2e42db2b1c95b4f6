#include "tools/cli/Flags.h"

#include "compiler/gpu/HipSearch.h"
#include "llvm/Support/Threading.h"

namespace tilecheck {

/// Also spells the number as CLI11 reads it, which takes `010` for octal and refuses `1e9`.
CLI::Validator Flags::within(double least, double most, Number kind) {
  return {[=](std::string &text) -> std::string {
            double value = toDouble(parseNumber(text).value_or(-1.0));
            if (!(value >= least && value <= most))
              return concat("`", text, "` is not a ",
                            least > 0 ? "positive number" : "number from 0", " up to ", most);
            text = kind == Number::Whole ? concat(static_cast<uint64_t>(value)) : toText(value);
            return "";
          },
          ""};
}

void Flags::json() { flag("--json", isJson, "Write the answer as one JSON object"); }

void Flags::python(std::string &python) {
  value("--python", python, "PATH",
        "The Python that has Triton (default: $TILECHECK_PYTHON, then the one that set-up made, "
        "then python3)")
      ->each(searchHipIn);
  json();
}

void Flags::target(std::string &target, std::vector<std::string> &options) {
  parsed("--target", target, "TARGET", "What to compile for: cuda:90, hip:gfx942, ...",
         [](const std::string &text) -> Result<std::string> {
           TILECHECK_TRY(parseTarget(text));
           return text;
         });
  list("--option", options, "NAME=VALUE", "A Triton compile option, such as num_warps=8");
}

void Flags::kernel(CaseRequest &request, std::string &pythonPath) {
  value("INPUT", request.input, "", "A case folder, an IR file, or - for standard input")
      ->required();
  value("--kernel", request.kernel, "FILE", "Use this IR in place of the case's kernel");
  value("--entry", request.entry, "NAME", "The function to launch, if there are several");
  target(request.target, request.options);
  python(pythonPath);
}

void Flags::jobs(unsigned &jobs, const char *what) {
  static const unsigned cores = llvm::hardware_concurrency().compute_thread_count();
  jobs = cores;
  count("-j,--jobs", jobs, 1, 1024,
        concat("How many ", what, " run at once (default: one for each core)"));
}

CLI::Option *Flags::launch(CaseRequest &request, RunSettings &run) {
  value("--grid", request.grid, "X,Y,Z", "The number of programs on each axis");
  list("--arg", request.arguments, "NAME=VALUE",
       "An argument: a number, a .npy or .safetensors file, [1,2,3], zeros(N), full(N,V), iota(N), "
       "normal(N), uniform(N,LO,HI), randint(N,LO,HI), distinct(N) or offsets(N,LO,HI)");
  CLI::Option *given = seed(request.seed, "For the inputs that are made up")->capture_default_str();
  count("--max-steps", run.maxSteps, 1, 1e18, "Give up on a program after this many steps")
      ->capture_default_str();
  return given;
}

void Flags::checks(CaseRequest &request, bool &isStrict) {
  value("--save", request.saveFolder, "DIR",
        "Save the kernel and its inputs, made up or given, as a case");
  flag("--strict", isStrict, "Call the kernel undefined for what is otherwise a warning");
}

void Flags::scratch(CaseRequest &request) {
  list("--scratch", request.scratch, "NAME",
       "A buffer that is no result, such as a workspace, and is not compared");
}

void Flags::timeout(const char *name, double &seconds, const char *help) {
  constexpr double day = 86400;
  value(name, seconds, "SECONDS", help)
      ->transform(within(1e-3, day, Number::Real))
      ->capture_default_str();
}

void Flags::compileTimeout(CompilerSettings &compiler) {
  timeout("--compile-timeout", compiler.compileSeconds, "Call the compiler hung after this long");
}

void Flags::compilation(CaseRequest &request, CompilerSettings &compiler) {
  value("--first-stage", request.firstStage, "TEXT",
        "The stage of Triton to start at (default: the one that the IR is ready for)")
      ->check(CLI::IsMember(std::vector<std::string>(firstStages.begin(), firstStages.end())));
  compileTimeout(compiler);
}

void Flags::launchTimeout(GpuSettings &gpu) {
  timeout("--launch-timeout", gpu.launchSeconds, "Call the kernel hung on the GPU after this long");
}

void Flags::interpreter(InterpreterOptions &options) {
  CLI::Option *races = flag("--check-races", options.run.checksRaces,
                            "Look for races and missing barriers (the default)");
  flag("--no-check-races", options.skipsRaces, "Do not look for them")->excludes(races);
  flag("--check-nan", options.run.findsNonFinite,
       "Find the op that makes a NaN or an infinity which is stored");
  checks(options.request, options.isStrict);
  launch(options.request, options.run);
  kernel(options.request, options.python);
}

void Flags::programs(ProgramOptions &options, std::optional<uint64_t> &number,
                     const char *counted) {
  count("--count", number, 1, 1e15, counted);
  CLI::Option *features =
      list("--features", options.features, "NAME,...",
           "Build programs from these alone (default: each seed draws a subset)")
          ->delimiter(',');
  value("--mutate", options.mutated, "DIR",
        "Mutate the cases and IR files under this folder, and generate none")
      ->excludes(features);
  target(options.target, options.options);
}

CLI::Option *Flags::release(std::optional<Release> &release, const char *help) {
  return parsed("--for", release, "VERSION", help,
                [](const std::string &text) { return parseRelease(text, "--for"); });
}

CLI::Option *Flags::against(std::optional<Against> &against, Command::Bit taker, const char *type,
                            const char *help) {
  return parsed("--against", against, type, help,
                [=](const std::string &text) { return parseAgainst(text, taker); });
}

} // namespace tilecheck
