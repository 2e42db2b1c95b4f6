#include "python/native/Kernel.h"

#include "case/Override.h"
#include "compiler/gpu/HipSearch.h"
#include "compiler/kernel/Resources.h"
#include "interp/lower/Lower.h"
#include "interp/plan/Analysis.h"
#include "interp/plan/Opcode.h"
#include "support/Progress.h"

#include "llvm/Support/Threading.h"

namespace tilecheck::python {
namespace {

void studyAccesses(Kernel &kernel) {
  const Plan &plan = kernel.plan;
  kernel.mayBeRead.resize(plan.parameters.size());
  kernel.mayBeWritten.resize(plan.parameters.size());
  std::vector<InstructionFacts> facts = analyze(plan);
  for (auto [instruction, fact] : llvm::zip_equal(plan.code, facts)) {
    if (fact.isDead)
      continue;
    Opcode opcode = instruction.opcode;
    for (unsigned parameter : fact.roots.set_bits()) {
      if (writesMemory(opcode))
        kernel.mayBeWritten[parameter] = true;
      if (opcode == Opcode::Load || opcode == Opcode::AtomicRMW || opcode == Opcode::AtomicCAS)
        kernel.mayBeRead[parameter] = true;
    }
    kernel.takesAddresses |=
        instruction.opcode == Opcode::IntToPtr ||
        (instruction.opcode == Opcode::Load && plan.registers[instruction.results[0]].isPointer);
  }
}

} // namespace

Plan withParameterForEachBuffer(Plan plan, Launch &launch) {
  for (size_t buffer = 0; buffer < launch.buffers.size(); ++buffer) {
    plan.signature.parameters.push_back({.kind = Parameter::Kind::Pointer, .type = Scalar::I8});
    plan.parameters.push_back({static_cast<Register>(plan.registers.size())});
    plan.registers.push_back({.element = Scalar::I64, .isPointer = true});
    launch.arguments.push_back({buffer});
  }
  return plan;
}

Plan withNames(Plan plan, const Names &names) {
  for (const auto &[position, name, dtype] : names)
    plan.signature.parameters.at(position).name = name;
  return plan;
}

unsigned coreCount() {
  static const unsigned count = llvm::hardware_concurrency().compute_thread_count();
  return count;
}

Result<Kernel> Kernel::read(std::string_view text, const std::string &path,
                            const std::string &entry, const std::string &target,
                            std::string_view release, std::span<const std::string> options,
                            const std::string &firstStage) {
  Kernel kernel{{.kernelPath = path, .kernelText = std::string(text), .target = target}};
  if (!target.empty())
    TILECHECK_TRY(parseTarget(target));
  for (const std::string &option : options)
    TILECHECK_TRY(applyOption(kernel.source, option));
  if (release.empty()) {
    Paste paste = TILECHECK_GET(readPaste(text, path, target));
    auto named = llvm::find_if(paste.kernels, [&](const auto &one) { return one.name == entry; });
    PastedKernel &pasted = named == paste.kernels.end() ? paste.kernels.front() : *named;
    kernel.source.kernelText = pasted.text;
    kernel.source.firstStage = pasted.settings.firstStage;
    if (kernel.source.firstStage.empty() && isFromGluon(pasted, path))
      kernel.source.firstStage = gluonStage;
  }
  if (!firstStage.empty())
    kernel.source.firstStage = firstStage;
  kernel.plan = TILECHECK_GET(planKernel({.text = kernel.source.kernelText,
                                          .path = path,
                                          .entry = entry,
                                          .target = target,
                                          .release = release,
                                          .isGluon = kernel.source.isGluon()}));
  kernel.source.entry = kernel.plan.signature.name;
  studyAccesses(kernel);
  return kernel;
}

Result<RunReport> Kernel::run(Launch &launch, RunSettings settings) const {
  settings.threadsPerProgram = threadsPerProgram({source.options, source.target});
  if (takesAddresses)
    return interpret(withParameterForEachBuffer(plan, launch), launch, settings);
  return interpret(plan, launch, settings);
}

Judge::Judge(Against against, const std::string &python)
    : against(against),
      checker({.compiler = {.python = python}, .run = {.cores = coreCount()}}, notes) {
  searchHipIn(findPython(python));
}

Report Judge::check(const Kernel &kernel, Launch launch, const std::vector<std::string> &scratch,
                    bool isStrict, const Stop *stop) {
  std::scoped_lock lock(mutex);
  Subject subject{kernel.source, kernel.plan, std::move(launch)};
  subject.source.grid = subject.launch.grid;
  subject.source.scratch = {scratch.begin(), scratch.end()};
  checker.settings.isStrict = isStrict;
  checker.settings.run.progress = [stop](uint64_t finished, uint64_t total) {
    return TaskProgress::countPrograms(finished, total) && !(stop && stop->isAsked);
  };
  Verdict verdict = checker.check(subject, against);
  return {std::move(verdict), std::exchange(notes, {})};
}

std::string Judge::misfitOf(const Kernel &kernel) {
  std::scoped_lock lock(mutex);
  Target target = targetNamed(kernel.source.target).value_or(Target());
  Result<SharedKernel> binary = checker.compiler.buildOf(kernel.source, target).binary();
  notes = {};
  Status fits = binary ? checkFits(**binary) : Status(binary.failure());
  return fits || fits.failure().kind != Failure::Kind::Inconclusive ? "" : fits.failure().message;
}

} // namespace tilecheck::python
