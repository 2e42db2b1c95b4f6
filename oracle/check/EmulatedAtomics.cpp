#include "oracle/check/EmulatedAtomics.h"

#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

using emulator::Fault;
using emulator::Scope;
using emulator::StrongAccess;

Scope scopeOf(Ordering::Scope scope) {
  switch (scope) {
  case Ordering::Scope::Cta: return Scope::Block;
  case Ordering::Scope::Gpu: return Scope::Device;
  case Ordering::Scope::System: return Scope::System;
  case Ordering::Scope::None: break;
  }
  return Scope::None;
}

/// What `access` lacks of `wanted`, or nothing. It need not write, since Triton makes a load of an
/// atomic that adds zero. Within the launch, a missing barrier shows as a race.
std::string_view lackOf(const StrongAccess &access, const AtomicUse &wanted) {
  Scope scope = scopeOf(wanted.scope);
  if (access.scope < scope)
    return "the scope";
  if (wanted.releases && access.releases < scope)
    return "the release";
  if (wanted.acquires && access.acquires < scope)
    return "the acquire";
  if (wanted.releasesAll && scope == Scope::System && !access.followsBarrier)
    return "the barrier that comes before the release";
  return {};
}

/// Another schedule may come to an atomic that the reference has not run.
bool suitsOtherAtomic(const Reference &reference, const StrongAccess &access) {
  auto sitesRun = llvm::make_second_range(reference.legal.hazards.atomics);
  for (auto [index, site] : llvm::enumerate(reference.subject.plan.sites)) {
    const Ordering &ordering = site.ordering;
    AtomicUse use{
        .acquires = ordering.acquires, .releases = ordering.releases, .scope = ordering.scope};
    if (ordering.scope != Ordering::Scope::None && !llvm::is_contained(sitesRun, index) &&
        lackOf(access, use).empty())
      return true;
  }
  return false;
}

} // namespace

std::optional<Failure> findWeakenedAtomic(const Reference &reference,
                                          std::span<const StrongAccess> accesses,
                                          const emulator::Program &program) {
  const std::string &path = program.path;
  auto uses = llvm::make_first_range(reference.legal.hazards.atomics);
  const std::vector<Buffer> &buffers = reference.subject.launch.buffers;
  auto fault = [&](Fault kind, const AtomicUse &wanted, const StrongAccess *access) {
    std::string atomic = concat("the kernel's atomic on ", printable(buffers[wanted.buffer].name));
    Failure failure{.kind = Failure::Kind::Crash,
                    .message = concat("synchronisation is lost: nothing stands for ", atomic),
                    .place = path,
                    .signature = BugSignature(kind)};
    if (access) {
      failure.message = concat("synchronisation is lost: the instruction lacks ",
                               lackOf(*access, wanted), " of ", atomic);
      failure.place = {path, access->quote.line};
      failure.quotes = {access->quote};
    }
    return failure;
  };
  // Loads are left out, since a loop around a `cas` starts with a weak one.
  for (const StrongAccess &access : accesses) {
    if (access.mayBePlain)
      continue;
    auto alike = llvm::make_filter_range(
        uses, [&](const AtomicUse &use) { return use.buffer == access.allocation && use.writes; });
    if (access.writes && !alike.empty() &&
        llvm::none_of(alike, [&](const AtomicUse &use) { return lackOf(access, use).empty(); }) &&
        !suitsOtherAtomic(reference, access))
      return fault(Fault::MissingFence, *alike.begin(), &access);
    // Strong writes race with none of their kind, so whichever came last would pass for the store.
    if (access.overwrites && access.allocation < buffers.size() &&
        llvm::none_of(
            uses, [&](const AtomicUse &use) { return use.buffer == access.allocation; }) &&
        !suitsOtherAtomic(reference, access)) {
      Failure failure = inconclusive(
          {path, access.quote.line},
          concat(
              "the ", program.language, " overwrites ", printable(buffers[access.allocation].name),
              " atomically and the kernel does not, so another order could give another result"));
      failure.quotes = {access.quote};
      return failure;
    }
  }
  for (AtomicUse wanted : uses) {
    // In a loop, one atomic may have a barrier before it only some of the time.
    wanted.releasesAll =
        llvm::all_of(uses,
                     [&](const AtomicUse &use) {
                       return use.buffer != wanted.buffer || !use.releases || use.releasesAll;
                     }) &&
        wanted.releases;
    auto alike = llvm::make_filter_range(
        accesses, [&](const StrongAccess &each) { return each.allocation == wanted.buffer; });
    // A bulk copy may stand for an atomic whose scope is not `sys`.
    if (alike.empty() && wanted.scope != Ordering::Scope::System)
      continue;
    if (llvm::none_of(alike,
                      [&](const StrongAccess &each) { return lackOf(each, wanted).empty(); }))
      return fault(Fault::GlobalRace, wanted, alike.empty() ? nullptr : &*alike.begin());
  }
  return std::nullopt;
}

} // namespace tilecheck
