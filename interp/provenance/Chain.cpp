#include "interp/provenance/Chain.h"

#include "interp/plan/Opcode.h"

#include "llvm/ADT/STLExtras.h"

#include <ranges>

namespace tilecheck::provenance {
namespace {

constexpr size_t maxVisits = 1 << 20;
constexpr size_t maxEntries = 200;

/// A lane that one execution of a statement takes from outside.
struct Edge {
  Lane user;
  Source source;
  Input::Kind kind = Input::Kind::Line;
  /// Whether a reduction lies between it and the result.
  bool isTerm = false;
};

/// What one execution of a statement does for one lane of its result, which is its root.
struct Execution {
  std::vector<Edge> edges;
  bool adds = false;
};

/// 0 for a finite number, 1 for an infinity, and 2 for a NaN.
int gradeOf(const Value &value) {
  return std::isnan(value.number()) ? 2 : std::isinf(value.number());
}

class Walk {
public:
  Walk(const Flow &flow, std::vector<uint32_t> &wanted)
      : flow(flow), tape(flow.tape), lines(flow.lines), wanted(wanted) {}

  std::vector<Entry> run(const Sources &roots) {
    for (const Source &root : roots)
      showAll({root.lane});
    // Some lines ran only in iterations other than those that are shown, or before the first. They
    // have no part in a value that is not finite.
    for (const Source &root : roots)
      for (Lane lane : gradeOf(flow.valueOf(root.lane)) ? std::vector<Lane>() : behind(root.lane))
        if (!isShown(lane))
          showAll({lane, lane});
    if (isCut)
      entries.front().second.notes.emplace_back(Ended{Ended::Kind::Limit});

    std::vector<uint32_t> programs;
    programs.reserve(entries.size());
    for (const auto &[root, entry] : entries)
      programs.push_back(tape.steps[root.step].program);
    std::ranges::stable_sort(entries | std::views::drop(1), {}, [&](const auto &each) {
      const Step &step = tape.steps[each.first.step];
      return std::pair(llvm::find(programs, step.program), ~*step.label);
    });
    std::vector<Entry> chain;
    chain.reserve(entries.size());
    for (auto &[root, entry] : entries)
      chain.push_back(std::move(entry));
    return chain;
  }

private:
  /// The same for the executions of a statement that one entry stands for.
  using Key = std::tuple<uint32_t, uint32_t, uint32_t>;

  struct Visit {
    Lane root;
    /// The entry that takes it, and the last on the way there that is folded.
    std::optional<Lane> user, folded;
  };

  Label labelOf(Lane lane) const { return *tape.steps[lane.step].label; }
  Key keyOf(Lane root) const {
    return {tape.steps[root.step].program, lines.kindOf(labelOf(root)), root.result};
  }
  bool isShown(Lane root) const {
    auto next = shown.lower_bound({keyOf(root), 0});
    return next != shown.end() && next->first.first == keyOf(root);
  }

  /// Looks through the copies that no variable holds, such as changes of layout.
  Edge edgeTo(Lane user, Source source) const {
    for (;;) {
      const Instruction *maker = tape.instructionOf(source.lane.step);
      if (!maker)
        return {user, source, Input::Kind::Argument};
      const Site &site = tape.plan.sites[maker->site];
      if (site.op == "scf.for")
        return {user, source, Input::Kind::Counter};
      if (maker->opcode == Opcode::Constant)
        return {user, source, Input::Kind::Constant};
      // The sizes of a descriptor are widened before the kernel's first op.
      if (lines.lineOf(labelOf(source.lane)).file.empty() && maker->operands.size() == 1) {
        source.lane = tape.operand(source.lane.step, 0, source.lane.index);
        continue;
      }
      std::optional<Source> original = flow.copiedFrom(source.lane);
      if (!original || maker->opcode == Opcode::Gather ||
          (!site.source.empty() && site.op.starts_with("tt.")))
        return {user, source};
      source.lane = original->lane;
    }
  }

  Execution expand(Lane root, Remarks *remarks) {
    Execution execution;
    std::set<Lane> seen{root};
    for (std::deque pending{std::pair(root, false)}; !pending.empty(); pending.pop_front()) {
      if (++visits > maxVisits && !remarks) {
        isCut = true;
        break;
      }
      auto [lane, isTerm] = pending.front();
      using enum Opcode;
      Opcode opcode = tape.instructionOf(lane.step)->opcode;
      execution.adds |= llvm::is_contained({AddF, SubF, AddI, SubI, Fma, Dot, DotScaled}, opcode);
      for (const Source &source : flow.sourcesOf(lane, remarks)) {
        Edge edge = edgeTo(lane, source);
        edge.isTerm = isTerm || opcode == Reduce;
        Lane part = edge.source.lane;
        if (!seen.insert(part).second)
          continue;
        if (edge.kind == Input::Kind::Line &&
            tape.steps[part.step].program == tape.steps[root.step].program &&
            lines.isPartOf(labelOf(part), labelOf(root), isFromEarlierIteration(part, root)))
          pending.emplace_back(part, edge.isTerm);
        else
          execution.edges.push_back(edge);
      }
    }
    return execution;
  }

  bool isFromEarlierIteration(Lane part, Lane root) const {
    uint32_t own = iterationOf(part.step), other = iterationOf(root.step);
    return own != other && own != noStep && other != noStep &&
           tape.steps[own].label == tape.steps[other].label;
  }

  /// The step that began the innermost iteration around `step`.
  uint32_t iterationOf(uint32_t step) const {
    do
      step = tape.steps[step].guard;
    while (step != noStep && !tape.steps[step].iteration);
    return step;
  }
  std::optional<Label> loopOf(Lane lane) const {
    uint32_t step = iterationOf(lane.step);
    return step == noStep ? std::nullopt : tape.steps[step].label;
  }
  bool isInLoop(Lane lane, Label loop) const {
    return labelOf(lane) > loop && labelOf(lane) < tape.plan.code[loop].get<Fork>().merge;
  }

  const Execution &executionOf(Lane root) {
    auto [entry, isNew] = executions.try_emplace(root);
    if (isNew)
      entry->second = expand(root, nullptr);
    return entry->second;
  }

  /// The roots of all executions that `root` depends on, and itself, the nearest first.
  std::vector<Lane> behind(Lane root) {
    std::vector<Lane> roots{root};
    std::set<Lane> seen{root};
    for (size_t next = 0; next < roots.size(); ++next)
      for (const Edge &edge : executionOf(roots[next]).edges)
        if (edge.kind == Input::Kind::Line && seen.insert(edge.source.lane).second)
          roots.push_back(edge.source.lane);
    return roots;
  }

  /// Of a line that fed itself, chooses the execution that explains most of the value at `root`.
  std::pair<Lane, std::optional<Fold>> fold(Lane root) {
    std::vector<Lane> series = behind(root);
    std::erase_if(
        series, [&](Lane lane) { return keyOf(lane) != keyOf(root) || lane.index != root.index; });
    if (series.size() == 1)
      return {root, std::nullopt};
    llvm::sort(series);
    auto numberAt = [&](size_t index) { return flow.valueOf(series[index]).number(); };
    Value last = flow.valueOf(root);
    bool isLargest = !gradeOf(last) && executionOf(root).adds &&
                     llvm::none_of(series, [&](Lane each) { return gradeOf(flow.valueOf(each)); });
    size_t chosen = series.size() - 1;
    if (isLargest) {
      std::vector<double> changes{std::abs(numberAt(0))};
      for (size_t index = 1; index < series.size(); ++index)
        changes.push_back(std::abs(numberAt(index) - numberAt(index - 1)));
      chosen = llvm::max_element(changes) - changes.begin();
    } else {
      while (chosen > 0 && (numberAt(chosen - 1) == last.number() ||
                            (std::isnan(numberAt(chosen - 1)) && std::isnan(last.number()))))
        --chosen;
    }
    std::optional<Value> before;
    if (chosen > 0)
      before = flow.valueOf(series[chosen - 1]);
    return {series[chosen],
            Fold{series.size(), chosen + 1, before, flow.valueOf(series[chosen]), isLargest}};
  }

  void showAll(const Visit &first) {
    for (postponed = {first}; !postponed.empty(); postponed.pop_front())
      show(postponed.front());
  }

  /// Adds an entry for a root, and for what it takes. A line gets a second entry only for a value
  /// that is not finite. Once an iteration of a loop is chosen, the lines in it keep to that one.
  void show(const Visit &visit) {
    auto [root, user, folded] = visit;
    int grade = gradeOf(flow.valueOf(root));
    auto isInSameLane = [&](int other) {
      auto found = shown.find({keyOf(root), other});
      return found != shown.end() && found->second == root.index;
    };
    // A fold has said what the lane held while it was still finite.
    if ((!grade && (isInSameLane(1) || isInSameLane(2))) ||
        !shown.try_emplace({keyOf(root), grade}, root.index).second)
      return;
    if (entries.size() == maxEntries) {
      isCut = true;
      return;
    }
    std::optional<Label> loop = loopOf(root);
    bool keepsIteration = loop ? user && isInLoop(*user, *loop) : folded && !loopOf(*folded);
    auto [chosen, series] = grade || !keepsIteration ? fold(root) : std::pair(root, std::nullopt);

    Remarks remarks;
    Execution execution = expand(chosen, &remarks);
    Entry entry = describe(chosen, execution, std::move(remarks));
    entry.named.value = flow.valueOf(root);
    for (const Note &note : entry.notes)
      if (const auto *loaded = std::get_if<Loaded>(&note);
          loaded && accessesMemory(tape.instructionOf(chosen.step)->opcode))
        entry.named.value.isUnsigned = loaded->value.isUnsigned;
    entry.fold = series;
    entries.emplace_back(chosen, std::move(entry));
    for (const Edge &edge : execution.edges) {
      if (edge.kind != Input::Kind::Line)
        continue;
      // A line is better shown for the same lane and iteration, if that is needed too.
      Visit next{edge.source.lane, chosen, series ? chosen : folded};
      if (edge.isTerm || isFromEarlierIteration(next.root, chosen))
        postponed.push_back(next);
      else
        show(next);
    }
  }

  Entry describe(Lane root, const Execution &execution, Remarks remarks) {
    Label label = labelOf(root);
    const Step &step = tape.steps[root.step];
    Entry entry{.line = lines.lineOf(label),
                .source = lines.sourceOf(label),
                .isWrite = root.result == tape.plan.code[label].results.size(),
                .program = programId(step.program, flow.launch.grid),
                .lane = coordinatesOf(root.index, tape.typeOf(root).shape),
                .notes = std::move(remarks.notes)};
    if (!entry.isWrite)
      entry.named.name = lines.nameAfter(label, tape.registerOf(root));
    for (const SourceLoc &caller : lines.siteOf(label).callers)
      entry.callers.push_back(debug::Line::of(caller));
    for (uint32_t guard = step.guard; guard != noStep; guard = tape.steps[guard].guard) {
      const Step &branch = tape.steps[guard];
      debug::Line line = lines.lineOf(*branch.label);
      if (branch.iteration)
        entry.iterations.insert(entry.iterations.begin(), {line, branch.iteration});
      else if (Lane condition = branch.operands[0];
               edgeTo(root, {condition}).kind != Input::Kind::Constant &&
               explainedBranches.insert(guard).second)
        entry.notes.emplace_back(
            Branched{line, tape.bitsOf(condition) != 0, flow.reasonsFor(condition)});
    }
    for (const Edge &edge : execution.edges) {
      bool isLine = edge.kind == Input::Kind::Line;
      Input input{edge.kind, flow.named(edge.user, edge.source),
                  isLine ? lines.lineOf(labelOf(edge.source.lane)) : debug::Line(),
                  edge.source.role == Source::Role::Address};
      bool isInternal = edge.kind == Input::Kind::Constant && input.named.name.empty() &&
                        (lines.isInLibrary(labelOf(edge.user)) ||
                         tape.instructionOf(edge.user.step)->opcode == Opcode::Dot);
      if (!isInternal)
        entry.inputs.push_back(std::move(input));
    }
    if (!remarks.wanted.empty())
      entry.notes.emplace_back(Ended{Ended::Kind::Program});
    llvm::append_range(wanted, remarks.wanted);
    return entry;
  }

  const Flow &flow;
  const Tape &tape;
  const Lines &lines;
  std::vector<uint32_t> &wanted;
  std::map<Lane, Execution> executions;
  /// The lane of each entry, by its key and its grade.
  std::map<std::pair<Key, int>, uint32_t> shown;
  std::deque<Visit> postponed;
  std::set<uint32_t> explainedBranches;
  std::vector<std::pair<Lane, Entry>> entries;
  size_t visits = 0;
  bool isCut = false;
};

} // namespace

std::vector<Entry> chainFrom(const Flow &flow, const Sources &roots,
                             std::vector<uint32_t> &wanted) {
  return Walk(flow, wanted).run(roots);
}

} // namespace tilecheck::provenance
