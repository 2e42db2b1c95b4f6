#include "tools/cli/Options.h"

#include "support/Text.h"
#include "tools/cli/Help.h"

#include "llvm/Support/Threading.h"

#include <CLI/CLI.hpp>

namespace tilecheck {
namespace {

/// Also spells the number as CLI11 reads it, which takes `010` for octal and refuses `1e9`.
CLI::Validator within(double least, double most, bool isWhole) {
  return {[=](std::string &text) -> std::string {
            double value = toDouble(parseNumber(text).value_or(Number(-1.0)));
            if (!(value >= least && value <= most))
              return concat("`", text, "` is not a ",
                            least > 0 ? "positive number" : "number from 0", " up to ", most);
            text = isWhole ? concat(static_cast<uint64_t>(value)) : toText(value);
            return "";
          },
          ""};
}

/// A day.
constexpr double longestTimeout = 86400;

/// An empty value is most often a variable that a script forgot to set.
void refuseEmptyValues(CLI::App &app) {
  for (CLI::App *command : app.get_subcommands({}))
    for (CLI::Option *option : command->get_options())
      if (option->get_expected_min() > 0)
        option->check(
            [](const std::string &text) { return text.empty() ? "the value is empty" : ""; });
}

void addJsonFlag(CLI::App &command, Options &options) {
  command.add_flag("--json", options.isJson, "Write the answer as one JSON object");
}

void addToolFlags(CLI::App &command, Options &options) {
  command
      .add_option("--python", options.compiler.python,
                  "The Python that has Triton (default: $TILECHECK_PYTHON, then the one that "
                  "set-up made, then python3)")
      ->type_name("PATH");
  addJsonFlag(command, options);
}

void addTargetFlags(CLI::App &command, Options &options) {
  command
      .add_option("--target", options.request.target,
                  "What to compile for: cuda:90, hip:gfx942, ...")
      ->type_name("TARGET");
  command
      .add_option("--option", options.request.options,
                  "A Triton compile option, such as num_warps=8")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
}

void addKernelFlags(CLI::App &command, Options &options) {
  CaseRequest &request = options.request;
  command.add_option("INPUT", request.input, "A case folder, an IR file, or - for standard input")
      ->required()
      ->type_name("");
  command.add_option("--kernel", request.kernel, "Use this IR in place of the case's kernel")
      ->type_name("FILE");
  command.add_option("--entry", request.entry, "The function to launch, if there are several")
      ->type_name("NAME");
  addTargetFlags(command, options);
  addToolFlags(command, options);
}

CLI::Option *addSeed(CLI::App &command, Options &options, const char *purpose) {
  return command.add_option("--seed", options.request.seed, purpose)
      ->type_name("N")
      ->transform(within(0, 1e15, true))
      ->each([&options](const std::string &) { options.hasSeed = true; });
}

void addJobs(CLI::App &command, Options &options, const char *what = "tests") {
  command
      .add_option("-j,--jobs", options.jobs,
                  concat("How many ", what, " run at once (default: one for each core)"))
      ->type_name("N")
      ->transform(within(1, 1024, true));
}

void addLaunchFlags(CLI::App &command, Options &options) {
  command.add_option("--grid", options.request.grid, "The number of programs on each axis")
      ->type_name("X,Y,Z");
  command
      .add_option("--arg", options.request.arguments,
                  "An argument: a number, a .npy or .safetensors file, [1,2,3], zeros(N), "
                  "full(N,V), iota(N), normal(N), uniform(N,LO,HI), randint(N,LO,HI), "
                  "distinct(N) or offsets(N,LO,HI)")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  addSeed(command, options, "For the inputs that are made up")->capture_default_str();
  command
      .add_option("--max-steps", options.judging.run.maxSteps,
                  "Give up on a program after this many steps")
      ->type_name("N")
      ->transform(within(1, 1e18, true))
      ->capture_default_str();
}

void addCheckFlags(CLI::App &command, Options &options) {
  command
      .add_option("--save", options.request.saveFolder,
                  "Save the kernel and its inputs, made up or given, as a case")
      ->type_name("DIR");
  command.add_flag("--strict", options.judging.isStrict,
                   "Call the kernel undefined for what is otherwise a warning, and look for races");
}

void addCompileTimeout(CLI::App &command, Options &options) {
  command
      .add_option("--compile-timeout", options.compiler.compileSeconds,
                  "Call the compiler hung after this long")
      ->type_name("SECONDS")
      ->transform(within(1e-3, longestTimeout, false))
      ->capture_default_str();
}

void addCompileFlags(CLI::App &command, Options &options) {
  command
      .add_option("--first-stage", options.request.firstStage,
                  "The stage of Triton to start at (default: the one that the IR is ready for)")
      ->check(CLI::IsMember({"ttir", "ttgir", "llir"}));
  addCompileTimeout(command, options);
}

void addLaunchTimeout(CLI::App &command, Options &options) {
  command
      .add_option("--launch-timeout", options.gpu.launchSeconds,
                  "Call the kernel hung on the GPU after this long")
      ->type_name("SECONDS")
      ->transform(within(1e-3, longestTimeout, false))
      ->capture_default_str();
}

CLI::App &addCommand(CLI::App &app, Options &options, Options::Command command, const char *name,
                     const char *job) {
  return *app.add_subcommand(name, job)->footer(helpFooter(command))->callback([&options, command] {
    options.command = command;
  });
}

void addInterpreterFlags(CLI::App &command, Options &options) {
  CLI::Option *races =
      command.add_flag("--check-races", options.judging.run.checksRaces,
                       "Look for races and missing barriers (default: only in a small launch)");
  command.add_flag("--no-check-races", options.skipsRaces, "Do not look for them")->excludes(races);
  command.add_flag("--check-nan", options.judging.run.findsNonFinite,
                   "Find the op that makes a NaN or an infinity which is stored");
  addCheckFlags(command, options);
  addLaunchFlags(command, options);
  addKernelFlags(command, options);
}

void addRun(CLI::App &app, Options &options) {
  CLI::App &run =
      addCommand(app, options, Options::Command::Run, "run", "Interpret a kernel on the CPU");
  run.add_option("-o,--output", options.output,
                 "Write the buffers that were stored to, as safetensors")
      ->type_name("FILE");
  run.add_flag("--print", options.printsBuffers, "Print the buffers that were stored to");
  CLI::Option *trace =
      run.add_flag("--trace", options.traces, "Print the result of each op of one program");
  run.add_option("--program", options.program, "The program to trace (default: the first)")
      ->type_name("X,Y,Z")
      ->needs(trace);
  addJobs(run, options, "programs");
  addInterpreterFlags(run, options);
}

void addDebug(CLI::App &app, Options &options) {
  CLI::App &debug =
      addCommand(app, options, Options::Command::Debug, "debug",
                 "Step through a kernel and look at its tiles; `help` lists the commands");
  debug.add_option("--program", options.program, "Start in this program, and stop only in it")
      ->type_name("X,Y,Z");
  debug
      .add_option("--commands", options.commands,
                  "Read the commands here (default: standard input)")
      ->type_name("FILE");
  addInterpreterFlags(debug, options);
}

void addDiff(CLI::App &app, Options &options) {
  CLI::App &diff = addCommand(app, options, Options::Command::Diff, "diff",
                              "Say whether the compiler keeps a kernel's results legal: on a GPU, "
                              "in the PTX emulator, or pass by pass");
  diff.add_option(
          "--against", options.against,
          "gpu: compile with Triton and launch; recorded: the case's stored outputs; "
          "emulator: run Triton's PTX on the CPU; passes: the IR after each pass of Triton, "
          "or of a dump log; or another IR file (default: a dump log's own passes; else a GPU that "
          "runs the target; else the recording, unless --target, --arg or --grid is given; else "
          "the "
          "passes and then the emulator)")
      ->type_name("gpu|recorded|emulator|passes|FILE");
  diff.add_option(
          "-o,--output", options.output,
          "Where to write the IR before and after a guilty pass, and the emulator's PTX and "
          "outputs (default: a new temporary folder, if there is something to look at)")
      ->type_name("DIR");
  diff.add_flag("--record", options.gpu.records, "Store the GPU's results in the case");
  diff.add_option("--compiled", options.gpu.compiledFolder,
                  "Launch or emulate this folder from `tilecheck compile`; needs no Triton")
      ->type_name("DIR");
  diff.add_option("--ptx", options.emulator.ptxFile,
                  "Emulate this PTX in place of a fresh compile; implies --against emulator")
      ->type_name("FILE")
      ->excludes("--compiled");
  diff.add_option("--max-instructions", options.emulator.maxInstructions,
                  "Give up on the emulator after this many instructions of warps (default: in "
                  "proportion to the kernel's work)")
      ->type_name("N")
      ->transform(within(1, 1e18, true));
  CLI::Option *bisect = diff.add_flag(
      "--git-bisect", options.isBisecting,
      "Exit as `git bisect run` expects: 0 good, 1 bad, 125 for no Triton or another failure");
  diff.add_option("--signature", options.signature,
                  "The failure that is being bisected (default: that of the case's finding.json)")
      ->type_name("TEXT")
      ->needs(bisect);
  addJobs(diff, options, "programs");
  addCompileFlags(diff, options);
  addLaunchTimeout(diff, options);
  addCheckFlags(diff, options);
  addLaunchFlags(diff, options);
  addKernelFlags(diff, options);
  diff.add_option("OTHER", options.against, "A second IR file; the same as --against FILE")
      ->type_name("")
      ->excludes("--against");
}

void addCompile(CLI::App &app, Options &options) {
  CLI::App &compile = addCommand(app, options, Options::Command::Compile, "compile",
                                 "Compile a kernel with Triton; needs no GPU");
  compile.add_option("-o,--output", options.output, "Save it for `tilecheck diff --compiled`")
      ->type_name("DIR");
  addCompileFlags(compile, options);
  addKernelFlags(compile, options);
}

void addReduce(CLI::App &app, Options &options) {
  CLI::App &reduce = addCommand(app, options, Options::Command::Reduce, "reduce",
                                "Shrink a crash or a wrong result to a small reproducer");
  reduce
      .add_option("-o,--output", options.output, "The folder for the case, repro.py and report.md")
      ->required()
      ->type_name("DIR");
  CLI::Option *against =
      reduce
          .add_option("--against", options.against,
                      "Where the wrong result shows (default: whichever has a failure)")
          ->type_name("passes|emulator|gpu|recorded");
  CLI::Option *test =
      reduce
          .add_option(
              "--test", options.test,
              "Keep what this shell command exits with 0 for. The kernel's file replaces {}, or is "
              "its last argument")
          ->type_name("COMMAND")
          ->excludes(against);
  reduce.add_option("--for", options.release, "The release whose syntax the command reads")
      ->type_name("VERSION")
      ->needs(test);
  addJobs(reduce, options);
  addCompileFlags(reduce, options);
  addLaunchTimeout(reduce, options);
  addLaunchFlags(reduce, options);
  addKernelFlags(reduce, options);
}

void addPrint(CLI::App &app, Options &options) {
  CLI::App &print = addCommand(app, options, Options::Command::Print, "print",
                               "Write IR of any Triton release in the syntax of one");
  print.add_option("--for", options.release, "The release that is to read it (default: 3.6)")
      ->type_name("VERSION");
  print.add_flag("--ttir", options.dropsLayouts, "Drop the layouts, to try TTGIR on any target");
  print.add_option("-o,--output", options.output, "Write to this file")->type_name("FILE");
  addKernelFlags(print, options);
}

void addGeneratorFlags(CLI::App &command, Options &options, const char *counted) {
  command.add_option("--count", options.fuzzing.count, counted)
      ->type_name("N")
      ->transform(within(1, 1e15, true));
  CLI::Option *features =
      command
          .add_option("--features", options.fuzzing.features,
                      "Build programs from these alone (default: each seed draws a subset)")
          ->type_name("NAME,...")
          ->delimiter(',')
          ->allow_extra_args(false);
  command
      .add_option("--mutate", options.fuzzing.mutated,
                  "Mutate the cases and IR files under this folder, and generate none")
      ->type_name("DIR")
      ->excludes(features);
  addTargetFlags(command, options);
}

void addGen(CLI::App &app, Options &options) {
  CLI::App &gen = addCommand(app, options, Options::Command::Gen, "gen", "Write a generated case");
  addSeed(gen, options, "Which program")->required();
  gen.add_option("-o,--output", options.output,
                 "The case's folder; with --count, it gets a folder for each seed")
      ->required()
      ->type_name("DIR");
  addGeneratorFlags(gen, options, "How many programs");
  addJsonFlag(gen, options);
}

void addFuzz(CLI::App &app, Options &options) {
  CLI::App &fuzz = addCommand(app, options, Options::Command::Fuzz, "fuzz",
                              "Test Triton on generated programs, and keep the distinct bugs");
  fuzz.add_option("-o,--output", options.output, "The campaign's folder; one that exists goes on")
      ->required()
      ->type_name("DIR");
  fuzz.add_option("--against", options.against,
                  "What checks each program (default: gpu if there is one, else emulator+passes)")
      ->type_name("gpu|emulator|passes|emulator+passes");
  fuzz.add_option("--time", options.fuzzing.time,
                  "How long, over all runs of the campaign, such as 90s, 10m or 2h (default: until "
                  "--count is reached, or with neither until Ctrl-C)")
      ->type_name("TIME");
  addSeed(fuzz, options, "The first seed (default: a fresh one)");
  fuzz.add_option("--shard", options.fuzzing.shard,
                  "Take only part I of N of the seeds; give all shards one --seed")
      ->type_name("I/N");
  fuzz.add_option("--suppress", options.fuzzing.suppressions, "A file of known signatures")
      ->type_name("FILE");
  fuzz.add_option("--launches", options.fuzzing.launches, "How many inputs each program gets")
      ->type_name("N")
      ->transform(within(1, 64, true))
      ->capture_default_str();
  fuzz.add_flag("--every-pass", options.fuzzing.checksEveryPass,
                "Look for wrong IR that a later pass puts right, too");
  addJobs(fuzz, options);
  addGeneratorFlags(fuzz, options, "How many seeds, over all runs and shards of the campaign");
  addCompileTimeout(fuzz, options);
  addLaunchTimeout(fuzz, options);
  addToolFlags(fuzz, options);
}

void addReport(CLI::App &app, Options &options) {
  CLI::App &report = addCommand(app, options, Options::Command::Report, "report",
                                "Write one HTML page for a campaign, or for its shards");
  report.add_option("DIR", options.campaigns, "A campaign, or a folder of campaigns")
      ->required()
      ->type_name("");
  report
      .add_option("-o,--output", options.output, "The page (default: report.html in the first DIR)")
      ->type_name("FILE");
  addJsonFlag(report, options);
}

void addReplay(CLI::App &app, Options &options) {
  CLI::App &replay = addCommand(app, options, Options::Command::Replay, "replay",
                                "Run a folder of cases again, under one Triton or several");
  replay.add_option("DIR", options.request.input, "A campaign, or any folder that holds cases")
      ->required()
      ->type_name("");
  replay.add_option("--python", options.pythons, "A Python that has Triton; one column for each")
      ->type_name("PATH")
      ->allow_extra_args(false);
  replay
      .add_option("--against", options.against,
                  "What checks each case (default: where a finding showed; else gpu if there is "
                  "one, else passes)")
      ->type_name("gpu|emulator|passes|recorded");
  addJsonFlag(replay, options);
  replay.add_flag("--csv", options.isCsv, "Write the table as CSV")->excludes("--json");
  addJobs(replay, options);
  addTargetFlags(replay, options);
  addCompileTimeout(replay, options);
  addLaunchTimeout(replay, options);
}

} // namespace

Result<Options> parseOptions(int argc, const char *const *argv) {
  Options options;
  CLI::App app("A reference interpreter for Triton's tile IR, and a tester for its compiler.",
               "tilecheck");
  app.footer(helpFooter(Options::Command::Help));
  app.set_version_flag("--version", "tilecheck " TILECHECK_VERSION);
  addRun(app, options);
  addDebug(app, options);
  addDiff(app, options);
  addCompile(app, options);
  addReduce(app, options);
  addPrint(app, options);
  addGen(app, options);
  addFuzz(app, options);
  addReport(app, options);
  addReplay(app, options);
  addToolFlags(addCommand(app, options, Options::Command::Doctor, "doctor",
                          "Say what is installed and what is missing"),
               options);
  refuseEmptyValues(app);
  app.require_subcommand(1);

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp &) {
    return Options{.text = app.help()};
  } catch (const CLI::CallForVersion &version) {
    return Options{.text = concat(version.what(), "\n")};
  } catch (const CLI::ParseError &error) {
    std::vector<CLI::App *> commands = app.get_subcommands();
    if (!commands.empty())
      return badInput(
          "", concat(error.what(), "; see `tilecheck ", commands[0]->get_name(), " --help`"));
    return badInput("", concat(argc > 1 ? concat("`", argv[1], "` is not a command") : "no command",
                               "; use run, debug, diff, reduce, gen, fuzz, report, replay, "
                               "compile, print or doctor, or "
                               "see `tilecheck --help`"));
  }
  if (options.output == "-")
    return badInput("-o", "name a file; for standard output, that is /dev/stdout");
  if (options.jobs == 0)
    options.jobs = llvm::hardware_concurrency().compute_thread_count();
  options.compiler.target = options.request.target;
  options.emulator.compiledFolder = options.gpu.compiledFolder;
  return options;
}

} // namespace tilecheck
