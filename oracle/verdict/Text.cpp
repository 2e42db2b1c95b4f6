// A verdict in words.
#include "oracle/verdict/Render.h"
#include "support/List.h"

namespace tilecheck {
namespace {

using Kind = Verdict::Kind;
using Code = CheckedStages::Code;

/// "out[3] is 5, but must be 4".
std::string statementOf(const std::string &buffer, const IllegalElement &element) {
  const std::vector<std::string> &ends = element.legal;
  std::string text = concat(printable(buffer), "[", element.index, "]");
  if (element.byteOffset)
    text += concat(" (the ", nameOf(element.type), " at byte ", *element.byteOffset, ")");
  text += concat(" is ", element.actual, ", but must ", element.store ? "be " : "stay ");
  if (ends.empty())
    return text + "nan";
  return concat(text, ends[0] == ends[1] ? ends[0] : concat("in [", ends[0], ", ", ends[1], "]"),
                element.mayBeNaN       ? " or nan"
                : element.hasOtherBits ? " with other bits"
                                       : "");
}

std::string textOf(const ElementCounts &counts) {
  return concat(counts.exact, " exact, ", counts.bounded, " bounded, ", counts.undetermined,
                " undetermined");
}

uint64_t totalOf(const auto &buffers) {
  uint64_t total = 0;
  for (const auto &buffer : buffers)
    total += buffer.count;
  return total;
}

/// What was found, whoever is to blame.
std::string findingOf(const Verdict &verdict) {
  if (verdict.failure)
    return concat(verdict.cause == Cause::BecomesUndefined ? "the kernel becomes undefined: " : "",
                  verdict.failure->summary());
  if (const std::optional<LostDeterminacy> &lost = verdict.lost) {
    uint64_t total = totalOf(lost->buffers);
    return concat(plural(total, "determined element"), " now depend", total == 1 ? "s" : "", " on ",
                  lost->dependsOn,
                  lost->wrongOrder ? "; in one legal order, " + messageOf(*lost->wrongOrder) : "");
  }
  if (!verdict.elements)
    return "no failure";
  const Elements &elements = *verdict.elements;
  if (const std::vector<BufferMismatch> &wrong = elements.mismatches; !wrong.empty())
    return concat(plural(totalOf(wrong), "wrong element"), "; ",
                  statementOf(wrong[0].buffer, wrong[0].first));
  if (verdict.cause == Cause::NothingToCompare)
    return concat("nothing to compare: ", elements.counts.undetermined
                                              ? "all that the kernel changes is undetermined"
                                              : "the kernel stores nothing");
  if (verdict.cause == Cause::Unchecked) {
    const UncheckedElements &open =
        *std::ranges::find_if(elements.unchecked, &UncheckedElements::isTooMany);
    return concat(printable(open.buffer), " was not checked: ", open.offsets.size(), " of its ",
                  plural(open.stored, "stored element"), " depend on ", open.dependsOn);
  }
  return concat("every comparable element is legal: ", textOf(elements.counts));
}

std::string textOf(const Excuse &excuse, const std::string &finding) {
  constexpr std::string_view but = "the result is not the expected one, but ";
  std::string warning = concat(excuse.warning.place, ": ", excuse.warning.message);
  switch (excuse.kind) {
    using enum Excuse::Kind;
  case UnfixedOrder: return concat(but, "it depends on an order that is not fixed");
  case KernelWarning: return concat(but, "the kernel may be at fault: ", warning);
  case FlushedDenormals:
    return concat(but, "allow_flush_denorm permits results that are not modelled");
  case DiffersAsRead: return concat(but, "the kernel differs already as Triton has read it");
  case OriginalDependsToo:
    return concat(but, "other results of the original kernel depend on that too");
  case NoWrongOrder: return finding + ", but no order that was tried changes a result";
  case NewWarning: break;
  }
  return "the results are legal here, but need not be on a GPU: " + warning;
}

std::string linesOf(const Elements &elements) {
  std::string lines;
  for (const BufferMismatch &wrong : elements.mismatches) {
    lines += concat(printable(wrong.buffer), ": ", wrong.count, " wrong of ",
                    plural(wrong.size, "element"), "\n");
    for (auto [title, element] :
         {std::pair("first", &wrong.first), std::pair("worst", &wrong.worst)}) {
      const std::optional<IllegalElement::Store> &store = element->store;
      lines += concat("  ", title, ": ", statementOf(wrong.buffer, *element), "\n         ",
                      store ? concat("stored by ", store->op, " at ", store->place, ", in program ",
                                     store->program)
                            : "the kernel does not store there",
                      "\n");
    }
  }
  if (!elements.mismatches.empty())
    lines += concat("elements: ", textOf(elements.counts), "\n");
  if (elements.counts.bounded)
    lines += concat("bounded ranges are ", plural(elements.medianUlps, "ulp"),
                    " wide at the median, and ", elements.maxUlps, " at most\n");
  for (const UncheckedElements &each : elements.unchecked)
    lines += concat(
        printable(each.buffer), ": ", each.count, " undetermined, depending on ", each.dependsOn,
        each.offsets.size() < each.count
            ? concat("; further launches checked ", each.count - each.offsets.size(), " of them")
            : "",
        "\n");
  if (!elements.scratch.empty())
    lines += concat("scratch, and not compared: ", listOf(elements.scratch), "\n");
  if (elements.agreeingSchedules)
    lines += concat("the programs communicate; a result counts as determined if ",
                    elements.agreeingSchedules,
                    " schedules agree on it, up to rounding and the order of slots\n");
  if (elements.perturbedRuns)
    lines += concat("some ranges are estimated from ", elements.perturbedRuns,
                    " runs that round in different ways\n");
  return lines;
}

std::string linesOf(const LostDeterminacy &lost) {
  std::string lines;
  for (const LostElements &each : lost.buffers)
    lines += concat(printable(each.buffer), ": ", each.count,
                    " no longer determined; the first is ", printable(each.buffer), "[",
                    each.firstIndex, "], stored at ", each.firstStore, "\n");
  return lost.wrongOrder ? lines + detailOf(*lost.wrongOrder) : lines;
}

std::string linesOf(const Recording &origin) {
  std::string text;
  for (const auto &[key, value] :
       {std::pair("device", origin.device), std::pair("target", origin.target),
        std::pair("triton", origin.triton)})
    if (!value.empty())
      text += concat(text.empty() ? "" : ", ", key, " ", value);
  return text.empty() ? "" : concat("results from ", text, "\n");
}

std::string passLines(const Verdict &verdict) {
  if (verdict.grounds.obstacle)
    return concat("the IR between them cannot be judged: ", messageOf(*verdict.grounds.obstacle),
                  "\n");
  if (!verdict.checked.passes || verdict.grounds.passes)
    return {};
  const auto &[run, compared, last] = *verdict.checked.passes;
  return concat("of ", run, run == 1 ? " pass, " : " passes, ", compared,
                " changed the IR and kept the results legal",
                compared ? ", the last being " + last : "", "\n",
                verdict.checked.code == Code::Lowered
                    ? "the lowering to LLVM did not crash; its results were not checked\n"
                    : "");
}

std::string unconfirmedLine(const Verdict &verdict) {
  return verdict.emulated && !verdict.emulated->isConfirmed && verdict.checked.hasRunCode()
             ? "the emulator has not been held against a GPU of this kind; it follows the manuals\n"
             : "";
}

/// What the passes say of a verdict on generated code.
std::string blameLines(const Verdict &verdict) {
  const Verdict *passes = verdict.grounds.passes.get();
  if (!passes)
    return {};
  if (!verdict.isBug() || !verdict.checked.hasRunCode())
    return passes->kind == Kind::Agree ? "every pass keeps the results legal\n" : "";
  if (passes->kind == Kind::Mismatch)
    return concat("it shows without ", verdict.emulated ? "the emulator" : "the GPU", " too, ",
                  messageOf(*passes), "\n");
  if (passes->kind != Kind::Agree)
    return concat("no pass could be blamed or cleared: ", messageOf(*passes), "\n");
  std::string lines = "every pass keeps the results legal, so the fault lies below TTGIR\n";
  if (verdict.checked.first == Stage::Ttgir)
    lines += "or the kernel lacks a fence or a barrier that is left to its author, as in Gluon\n";
  if (verdict.blame.culprit > Blame::Culprit::BelowTtgir) {
    const Verdict &consulted = *verdict.grounds.emulator;
    lines += concat("the ", consulted.emulated->names().language,
                    consulted.isBug() ? " is wrong in the emulator too: " + reasonOf(consulted)
                                      : " is right in the emulator",
                    "\n", unconfirmedLine(consulted));
  }
  return verdict.blame.llvm ? lines + linesOf(*verdict.blame.llvm) : lines;
}

std::string furtherLines(const Verdict &verdict) {
  if (const std::optional<FurtherLaunch> &further = verdict.source.further)
    return concat(
        "the given inputs agree; this launch has the same grid and integers, and other floats\n",
        further->folder.empty() ? "" : concat("its case: ", further->folder, "\n"));
  const std::vector<FurtherLaunch> &tried = verdict.grounds.further;
  auto counted = static_cast<size_t>(std::ranges::count_if(tried, &FurtherLaunch::counts));
  if (tried.empty())
    return {};
  return concat("further launches with other floats: ", counted, " legal",
                counted < tried.size()
                    ? concat(", ", tried.size() - counted, " undefined or not judged")
                    : "",
                "\n");
}

/// What a user can do about elements that were not checked.
std::string wayOn(const Verdict &verdict) {
  if (verdict.kind == Kind::Agree || !verdict.isClean() || verdict.elements->unchecked.empty())
    return {};
  std::string flags;
  for (const UncheckedElements &each : verdict.elements->unchecked)
    if (each.isTooMany())
      flags += concat(" --scratch ", printable(each.buffer));
  return concat("`agree` needs ", 100 - uncheckedPercent, "% of each stored buffer checked. ",
                verdict.against == Against::Recorded
                    ? "A recording has one launch, so try --against gpu or --against emulator"
                    : "Try a smaller launch, or inputs that leave the result no choice",
                ". If it is a workspace and no result, give", flags, "\n");
}

/// Without the launch.
std::string resultOf(const Verdict &verdict) {
  std::string text =
      verdict.excuse ? textOf(*verdict.excuse, findingOf(verdict)) : findingOf(verdict);
  const Verdict::Source &source = verdict.source;
  if (!source.kernel.empty())
    return concat("with ", source.kernel, ": ", text);
  if (!source.passes.empty())
    return concat(source.passes.size() == 1 ? "after the pass " : "after one of the passes ",
                  listOf(source.passes), ": ", text);
  bool speaksOfPasses = verdict.checked.passes && !verdict.grounds.passes;
  return speaksOfPasses && verdict.kind == Kind::Agree ? "after each pass, " + text : text;
}

} // namespace

std::string messageOf(const Verdict &verdict) {
  const std::optional<FurtherLaunch> &further = verdict.source.further;
  return concat(resultOf(verdict),
                further ? concat(" (in the launch with ", further->inputs, ")") : "");
}

std::string coverOf(const Verdict &verdict) {
  return concat("stages executed: ", listOf(verdict.checked.namesOfStages(true)),
                "; not executed: ", listOf(verdict.checked.namesOfStages(false)),
                verdict.against == Against::Recorded ? "; only the recording was judged"
                : verdict.against == Against::File   ? "; only the two kernels were compared"
                                                     : "");
}

std::string reasonOf(const Verdict &verdict) {
  bool citesCode = verdict.emulated && verdict.emulated->citedLine && !verdict.excuse;
  return citesCode ? verdict.failure->message : messageOf(verdict);
}

std::string detailOf(const Verdict &verdict) {
  std::string lines;
  if (const std::optional<Excuse> &excuse = verdict.excuse;
      excuse && excuse->kind != Excuse::Kind::NoWrongOrder &&
      excuse->kind != Excuse::Kind::NewWarning)
    lines = findingOf(verdict) + "\n";
  lines += verdict.failure ? verdict.failure->explanation()
           : verdict.lost  ? linesOf(*verdict.lost)
                           : linesOf(verdict.elements.value_or(Elements()));
  if (const auto &op = verdict.source.approximation)
    lines += concat("the ", op->first, " at ", op->second,
                    " is approximate; these results have it err as far as it may\n");
  std::string origin =
      linesOf(verdict.source.origin.value_or(Recording())) + unconfirmedLine(verdict);
  lines += passLines(verdict) +
           (verdict.emulated ? origin + blameLines(verdict) : blameLines(verdict) + origin);
  if (const Blame &blame = verdict.blame; !blame.assemblers.empty())
    lines += concat(blame.pass() == assemblerName ? "ptxas is at fault"
                                                  : "ptxas could not be shown to be at fault",
                    "; on the GPU the same PTX is\n", linesOf(blame.assemblers));
  lines += furtherLines(verdict);
  for (const auto &[seed, other] : verdict.grounds.launches)
    lines += !other ? concat("--seed ", seed,
                             " and later were not tried, as this kernel is slow to check\n")
                    : concat("with --seed ", seed, ": ", nameOf(other->kind),
                             other->kind == Kind::Agree ? "" : ": " + messageOf(*other), "\n");
  if (verdict.kind == Kind::Agree && verdict.elements && verdict.against)
    lines += coverOf(verdict) + "\n";
  return lines + wayOn(verdict);
}

Failure errorOf(const Verdict &verdict) {
  return {Failure::Kind::Error, messageOf(verdict), "", detailOf(verdict), verdict.cause};
}

} // namespace tilecheck
