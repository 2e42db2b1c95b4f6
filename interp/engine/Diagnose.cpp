// How a frame words what is wrong with a kernel.
#include "interp/engine/Frame.h"

#include "interp/plan/Mention.h"

namespace tilecheck {
namespace {

std::string sentence(const Site &site, std::string_view what, std::string_view where) {
  return concat(opName(site), " ", what, ", in ", where);
}

/// The taints that get a warning where they decide what the kernel does.
constexpr std::array<std::pair<Taints, Check>, 4> topics{{{taint::maskedOff, Check::MaskedOff},
                                                          {taint::order, Check::Order},
                                                          {taint::brokenHint, Check::Hint},
                                                          {taint::unwritten, Check::Unwritten}}};

} // namespace

std::string Frame::describeSelf() const {
  return concat("program ", programName(program, machine.launch.grid),
                partitions.empty() ? "" : concat(", ", partitionName(current)));
}

std::string Frame::describeLane(const Tile &tile, Register value, size_t lane) const {
  std::string text = describeSelf();
  const Shape &shape = typeOf(value).shape;
  if (shape.empty())
    return text;
  std::string index;
  for (size_t d = shape.size(); d-- > 0;) {
    size_t size = tile.varying >> d & 1 ? shape[d] : 1;
    index = concat(d ? ", " : "", lane % size, index);
    lane /= size;
  }
  return concat(text, ", lane [", index, "]");
}

Failure Frame::fail(Failure::Kind kind, const Instruction &instruction, const Phrase &what,
                    std::string_view where) const {
  const Site &site = machine.plan.sites[instruction.site];
  Failure failure{.kind = kind,
                  .message = sentence(site, what.words, where.empty() ? describeSelf() : where),
                  .place = site.place(),
                  .related = what.places,
                  .callers = site.callers};
  if (!site.source.empty())
    failure.detail += concat("the op is at ", site.ir, "\n");
  return failure;
}

Warning Frame::warning(const Instruction &instruction, const Phrase &what,
                       std::string_view where) const {
  const Site &site = machine.plan.sites[instruction.site];
  return {site.place(), sentence(site, what.words, where), what.places};
}

void Frame::warn(Check check, const Instruction &instruction, const Phrase &what,
                 std::string_view where) {
  if (machine.claims)
    machine.batchWarnings.push_back(
        {program, instruction.site, check, warning(instruction, what, where)});
  else
    machine.warn(check, warning(instruction, what, where));
}

bool Frame::isWaived(Check check, const Instruction &instruction) const {
  Waivers *waivers = machine.settings.waivers;
  if (!machine.claims)
    return waivers && waivers->cover(check, machine.plan.sites[instruction.site].place());
  // Waivers serve only the thread that started the launch.
  machine.claims->isVoid |= waivers != nullptr;
  return false;
}

Failure Frame::waivableAs(Check check, Failure failure) const {
  if (machine.settings.waivers && !machine.claims)
    machine.settings.waivers->attribute(failure, check);
  return failure;
}

bool Frame::passesQuietly(const Instruction &instruction, Taints taints) const {
  return !(taints & taint::fatal) && llvm::all_of(topics, [&](std::pair<Taints, Check> topic) {
    return !(taints & topic.first) || machine.hasWarned(instruction.site, topic.second);
  });
}

Status Frame::observeTaints(const Instruction &instruction, std::optional<size_t> index,
                            const Tile &tile, size_t lane, std::string_view role,
                            std::optional<Place> place) {
  Taints taints = tile.taintsAt(lane);
  auto where = [&] {
    return index ? describeLane(tile, instruction.operands[0], lane) : describeSelf();
  };
  auto part = [&] {
    if (!place)
      return std::string(role);
    return concat(
        role, " for ",
        elementName(machine.memory.buffer(place->buffer), static_cast<int64_t>(place->offset)));
  };
  auto originOf = [&](Taints topic) -> std::optional<LaneOrigin> {
    if (!index || !machine.findTaint || isInBody())
      return std::nullopt;
    size_t position = densePosition(tile, operandType(instruction, 0).shape, lane);
    return machine.findTaint(*this, instruction, *index, position, topic);
  };
  if (taints & taint::fatal) {
    const Phrase *cause = machine.onChipLog.causeOf(tile.poisonSite);
    if (const Failure *race =
            machine.history && !cause ? machine.history->raceAt(tile.poisonSite) : nullptr)
      return *race;
    // A tile keeps one site, though its lanes may have their poison from several. So a lane that
    // has no origin may be that of a racy read, and nothing can be done with a view that is poison.
    bool mayBeRacy = machine.history && machine.history->hasRaces() && !originOf(taint::poison);
    bool isWaivable = !mayBeRacy && !(taints & taint::unfinished) && (index || tile.count == 1);
    if (!isWaivable || !isWaived(Check::Poison, instruction)) {
      auto maker = [&] {
        uint32_t site = originOf(taint::poison).value_or(LaneOrigin{tile.poisonSite}).site;
        return mention(machine.plan.sites[site]);
      };
      Failure failure = fail(Failure::Kind::Undefined, instruction,
                             cause ? Phrase("depends, in ", part(), ", on ", *cause)
                                   : Phrase("has poison in ", part(), ", made by ", maker()),
                             where());
      return isWaivable ? waivableAs(Check::Poison, failure) : failure;
    }
  }
  for (auto [topic, check] : topics) {
    if (!(taints & topic) || !machine.isNewWarning(instruction.site, check))
      continue;
    Phrase cause(taint::describe(topic));
    if (topic == taint::maskedOff) {
      std::optional<LaneOrigin> load = originOf(topic);
      cause = Phrase("a masked-off lane of ",
                     load ? Phrase("the ", mention(machine.plan.sites[load->site])) : "a load",
                     ", which has no `other` and happens to give zero");
    } else if (topic == taint::unwritten) {
      TILECHECK_ASSERT(!unwrittenReads.empty());
      auto [anySite, anyPlace] = *unwrittenReads.begin();
      LaneOrigin load = originOf(topic).value_or(machine.describeUnwritten(anySite, anyPlace));
      cause =
          Phrase("what the ", mention(machine.plan.sites[load.site]), " reads from ", load.detail);
    }
    warn(check, instruction, Phrase("depends, in ", part(), ", on ", cause), where());
  }
  return {};
}

} // namespace tilecheck
