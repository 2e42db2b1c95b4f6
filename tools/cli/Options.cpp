// The flags of each command.
#include "oracle/check/Expectation.h"
#include "tools/cli/Flags.h"

namespace tilecheck {
namespace {

void declare(Flags &add, RunOptions &options) {
  add.value("-o,--output", options.output, "FILE",
            "Write the buffers that were stored to, as safetensors");
  add.flag("--print", options.printsBuffers, "Print the buffers that were stored to");
  CLI::Option *trace =
      add.flag("--trace", options.traces, "Print the result of each op of one program");
  add.value("--program", options.program, "X,Y,Z", "The program to trace (default: the first)")
      ->needs(trace);
  add.flag("--accuracy", options.findsAccuracy,
           "Evaluate in f64 too, and show the error of each output and the lines that cause it");
  add.list("--origin", options.origins, "ELEMENT",
           "Show the store and the lines that made an element, such as 'out[3,17]' or 'out[401]'");
  add.jobs(options.run.cores, "programs");
  add.interpreter(options);
}

void declare(Flags &add, DebugOptions &options) {
  add.value("--program", options.program, "X,Y,Z", "Start in this program, and stop only in it");
  add.value("--commands", options.commands, "FILE",
            "Read the commands here (default: standard input)");
  add.interpreter(options);
}

void declare(Flags &add, DiffOptions &options) {
  CheckSettings &check = options.check;
  auto nameOrFile = [&options](const std::string &text) -> Result<Against> {
    Result<Against> named = parseAgainst(text, Command::Diff);
    if (named)
      return named;
    if (text != "-" && !exists(text))
      return badInput("--against", named.failure().message + ", nor an IR file");
    options.otherKernel = text;
    return Against::File;
  };
  add.parsed(
      "--against", options.against, "gpu|recorded|emulator|passes|FILE",
      "gpu: compile with Triton and launch; recorded: the case's stored outputs; "
      "emulator: run Triton's PTX or AMD machine code on the CPU; passes: the IR after each pass "
      "of Triton, "
      "or of a dump log; or another IR file (default: a dump log's own passes; else a GPU that "
      "runs the target; else the recording, unless --target, --arg, --grid, --python or "
      "--first-stage is given; else the passes and then the emulator)",
      nameOrFile);
  add.value("-o,--output", options.output, "DIR",
            "Where to write the IR before and after a guilty pass, a further launch that fails, "
            "and the emulator's code and "
            "outputs (default: a new temporary folder, if there is something to look at)");
  add.flag("--record", check.gpu.records, "Store the GPU's results in the case");
  add.value("--compiled", check.compiledFolder, "DIR",
            "Launch or emulate this folder from `tilecheck compile`; needs no Triton");
  auto addCode = [&](Target::Backend backend) {
    const CodeNames &names = codeNamesOf(backend);
    return add
        .parsed(names.flag, check.emulator.code, "FILE",
                concat("Emulate this ", names.given,
                       " in place of a fresh compile; implies --against emulator"),
                [backend](const std::string &path) -> Result<CodeFile> {
                  return CodeFile{backend, path};
                })
        ->excludes("--compiled");
  };
  addCode(Target::Backend::Cuda);
  addCode(Target::Backend::Hip)->excludes("--ptx");
  add.count("--max-instructions", check.emulator.maxInstructions, 1, 1e18,
            "Give up on the emulator after this many instructions of warps (default: in proportion "
            "to the kernel's work)");
  CLI::Option *bisect = add.flag(
      "--git-bisect", options.isBisecting,
      "Exit as `git bisect run` expects: 0 good, 1 bad, 125 for no Triton or another failure");
  add.parsed("--signature", options.signature, "TEXT",
             "The failure that is being bisected (default: that of the case's finding.json)",
             [](const std::string &text) { return parseSignature(text, "--signature"); })
      ->needs(bisect);
  add.jobs(check.run.cores, "programs");
  add.compilation(options.request, check.compiler);
  add.launchTimeout(check.gpu);
  add.scratch(options.request);
  add.checks(options.request, check.isStrict);
  add.launch(options.request, check.run)->each([&options](const std::string &) {
    options.hasSeed = true;
  });
  add.kernel(options.request, check.compiler.python);
  add.parsed("OTHER", options.against, "", "A second IR file; the same as --against FILE",
             nameOrFile)
      ->excludes("--against");
}

void declare(Flags &add, CompileCommandOptions &options) {
  add.value("-o,--output", options.output, "DIR", "Save it for `tilecheck diff --compiled`");
  add.compilation(options.request, options.compiler);
  add.kernel(options.request, options.compiler.python);
}

void declare(Flags &add, ReduceOptions &options) {
  add.value("-o,--output", options.folder, "DIR", "The folder for the case, repro.py and report.md")
      ->required();
  CLI::Option *against =
      add.against(options.against, Command::Reduce, "passes|emulator|gpu|recorded",
                  "Where the wrong result shows (default: whichever has a failure)");
  CLI::Option *test = add.value("--test", options.test, "COMMAND",
                                "Keep what this shell command exits with 0 for. The kernel's file "
                                "replaces {}, or is its last argument")
                          ->excludes(against);
  add.release(options.release, "The release whose syntax the command reads")->needs(test);
  add.jobs(options.jobs);
  add.compilation(options.request, options.check.compiler);
  add.launchTimeout(options.check.gpu);
  add.scratch(options.request);
  add.launch(options.request, options.check.run);
  add.kernel(options.request, options.check.compiler.python);
}

void declare(Flags &add, PrintOptions &options) {
  add.release(options.release, "The release that is to read it (default: 3.6)");
  add.flag("--ttir", options.dropsLayouts, "Drop the layouts, to try TTGIR on any target");
  add.value("-o,--output", options.output, "FILE", "Write to this file");
  add.kernel(options.request, options.python);
}

void declare(Flags &add, GenOptions &options) {
  add.seed(options.seed, "Which program")->required();
  add.value("-o,--output", options.output, "DIR",
            "The case's folder; with --count, it gets a folder for each seed")
      ->required();
  add.programs(options.programs, options.count, "How many programs");
  add.json();
}

void declare(Flags &add, FuzzOptions &options) {
  campaign::Settings &campaign = options.campaign;
  add.value("-o,--output", campaign.folder, "DIR", "The campaign's folder; one that exists goes on")
      ->required();
  add.against(campaign.against, Command::Fuzz, "gpu|emulator|passes|emulator+passes",
              "What checks each program (default: gpu if there is one, else emulator+passes)");
  add.parsed("--time", campaign.time, "TIME",
             "How long, over all runs of the campaign, such as 90s, 10m or 2h (default: until "
             "--count is reached, or with neither until Ctrl-C)",
             campaign::parseTime);
  add.seed(campaign.firstSeed, "The first seed (default: a fresh one)");
  add.parsed("--shard", campaign.shard, "I/N",
             "Take only part I of N of the seeds; give all shards one --seed",
             campaign::parseShard);
  add.parsed("--suppress", campaign.suppressions, "FILE", "A file of known signatures",
             campaign::Suppressions::read);
  add.count("--launches", options.launches, 1, 64, "How many inputs each program gets")
      ->capture_default_str();
  add.command.add_flag_callback(
      "--every-pass", [&campaign] { campaign.check.passes = PassCoverage::Every; },
      "Look for wrong IR that a later pass puts right, too");
  add.jobs(campaign.jobs);
  add.programs(options.programs, campaign.seeds,
               "How many seeds, over all runs and shards of the campaign");
  add.compileTimeout(campaign.check.compiler);
  add.launchTimeout(campaign.check.gpu);
  add.python(campaign.check.compiler.python);
}

void declare(Flags &add, ReportOptions &options) {
  add.value("DIR", options.campaigns, "", "A campaign, or a folder of campaigns")->required();
  add.value("-o,--output", options.output, "FILE",
            "The page (default: report.html in the first DIR)");
  add.json();
}

void declare(Flags &add, ReplayOptions &options) {
  add.value("DIR", options.request.input, "", "A campaign, or any folder that holds cases")
      ->required();
  add.list("--python", options.pythons, "PATH", "A Python that has Triton; one column for each");
  add.against(options.against, Command::Replay, "gpu|emulator|passes|recorded",
              "What checks each case (default: where a finding showed; else gpu if there is one, "
              "else passes)");
  add.json();
  add.flag("--csv", options.isCsv, "Write the table as CSV")->excludes("--json");
  add.jobs(options.jobs);
  add.target(options.request.target, options.request.options);
  add.compileTimeout(options.check.compiler);
  add.launchTimeout(options.check.gpu);
}

void declare(Flags &add, DoctorOptions &options) { add.python(options.python); }

/// An empty value is most often a variable that a script forgot to set.
void refuseEmptyValues(CLI::App &command) {
  for (CLI::Option *option : command.get_options())
    if (option->get_expected_min() > 0)
      option->check(
          [](const std::string &text) { return text.empty() ? "the value is empty" : ""; });
}

} // namespace

Result<Invocation> parseCommandLine(int argc, const char *const *argv) {
  Invocation invocation;
  std::optional<Failure> refusal;
  CLI::App app("A reference interpreter for Triton's tile IR, and a tester for its compiler.",
               "tilecheck");
  app.footer(helpFooter(""));
  app.set_version_flag("--version", "tilecheck " TILECHECK_VERSION);
  auto addCommand = [&]<typename Options>(Options defaults, const char *name, const char *job) {
    auto options = std::make_shared<Options>(std::move(defaults));
    CLI::App &command = *app.add_subcommand(name, job)->footer(helpFooter(name));
    // The flags of all commands take a tenth of the time of a small run.
    if (!llvm::is_contained(llvm::ArrayRef(argv, argc), std::string_view(name)))
      return;
    command.callback([&invocation, options] { invocation.command = std::move(*options); });
    Flags flags(command, invocation.isJson, refusal);
    declare(flags, *options);
    refuseEmptyValues(command);
  };
  addCommand(RunOptions(), "run", "Interpret a kernel on the CPU");
  addCommand(DebugOptions(), "debug",
             "Step through a kernel and look at its tiles; `help` lists the commands");
  addCommand(DiffOptions(), "diff",
             "Say whether the compiler keeps a kernel's results legal: on a GPU, in the "
             "emulator, or pass by pass");
  addCommand(CompileCommandOptions(), "compile", "Compile a kernel with Triton; needs no GPU");
  addCommand(ReduceOptions(), "reduce", "Shrink a crash or a wrong result to a small reproducer");
  addCommand(PrintOptions(), "print", "Write IR of any Triton release in the syntax of one");
  addCommand(GenOptions(), "gen", "Write a generated case");
  addCommand(FuzzOptions(), "fuzz",
             "Test Triton on generated programs, and keep the distinct bugs");
  addCommand(ReportOptions(), "report", "Write one HTML page for a campaign, or for its shards");
  addCommand(ReplayOptions(), "replay", "Run a folder of cases again, under one Triton or several");
  addCommand(DoctorOptions(), "doctor", "Say what is installed and what is missing");
  app.require_subcommand(1);

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp &) {
    return Invocation{.text = app.help()};
  } catch (const CLI::CallForVersion &version) {
    return Invocation{.text = concat(version.what(), "\n")};
  } catch (const CLI::ParseError &error) {
    std::vector<CLI::App *> commands = app.get_subcommands();
    if (!commands.empty())
      return badInput(
          "", concat(error.what(), "; see `tilecheck ", commands[0]->get_name(), " --help`"));
    return badInput("", concat(argc > 1 ? concat("`", argv[1], "` is not a command") : "no command",
                               "; use run, debug, diff, reduce, gen, fuzz, report, replay, "
                               "compile, print or doctor, or see `tilecheck --help`"));
  }
  if (const CLI::Option *output = app.get_subcommands().front()->get_option_no_throw("-o");
      output && llvm::is_contained(output->results(), "-"))
    return badInput("-o", "name a file; for standard output, that is /dev/stdout");
  if (refusal)
    return *refusal;
  return invocation;
}

} // namespace tilecheck
