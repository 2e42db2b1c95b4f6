#include "emulator/core/Step.h"

#include "support/Text.h"

namespace tilecheck::emulator {
namespace {

/// The variable that `offset` lies in, or has most likely strayed from. There must be one.
const Symbol &variableNear(std::span<const Symbol> variables, int64_t offset) {
  auto next = std::ranges::upper_bound(variables, offset, {},
                                       [](const Symbol &each) { return int64_t{each.offset}; });
  return next == variables.begin() ? *next : next[-1];
}

} // namespace

[[gnu::always_inline]] inline Step::Region Step::regionOf(Space space, uint64_t address,
                                                          unsigned lane) const {
  const Program &program = device.program;
  uint64_t base = address & -window::size;
  if (space == Space::Generic && (base == window::shared || base == window::local)) {
    space = base == window::shared ? Space::Cluster : Space::Local;
    address -= base;
  }
  Region region;
  std::span<const Symbol> variables;
  if (isShared(space)) {
    uint32_t rank = window::rankOf(address);
    Block &owner =
        space == Space::Cluster && rank < cluster.blockCount() ? cluster.blockAt(rank) : block;
    Place start = owner.sharedMemory();
    region = {start, owner.shared.size(), static_cast<int32_t>(address - start.address),
              "shared memory"};
    if (region.offset < program.staticSharedBytes)
      variables = program.sharedVariables;
  } else if (space == Space::Local) {
    region = {{warp.local.data() + (firstLane + lane) * program.localBytes, window::local, nullptr,
               space},
              program.localBytes,
              static_cast<int64_t>(address),
              "local memory"};
    variables = program.localVariables;
  } else if (base == window::statics) {
    region = {{device.statics.data(), base},
              device.statics.size(),
              static_cast<int64_t>(address - base),
              "the parameters and variables"};
    variables = program.staticVariables;
  } else if (GlobalMemory::Allocation *allocation = device.memory.find(address)) {
    int64_t offset = GlobalMemory::offsetOf(address);
    bool isWritten = allocation->use == GlobalMemory::Use::ReadAndWritten;
    return {{allocation->bytes().data(), address - offset, isWritten ? &device.history : nullptr},
            allocation->bytes().size(),
            offset};
  }
  if (variables.empty())
    return region;
  const Symbol &variable = variableNear(variables, region.offset);
  region.start.isReadOnly = variable.isReadOnly;
  return {region.start + variable.offset, variable.bytes, region.offset - variable.offset,
          variable.name};
}

Failure Step::describe(const Region &region, uint64_t address, uint64_t size, uint32_t alignment,
                       unsigned lane, std::string_view verb) const {
  std::string where = region.name.empty()
                          ? device.memory.describe(address)
                          : concat("byte ", region.offset, " of ", printable(region.name),
                                   ", which has ", plural(region.size, "byte"));
  std::string deed = concat(verb, " ", plural(size, "byte"), " in lane ", firstLane + lane);
  if (size != 0 && !region.holds(size))
    return fault(Fault::OutOfBounds, concat(deed, " out of bounds, at ", where));
  return fault(Fault::Misaligned,
               concat(deed, " at an address that is not a multiple of ", alignment, ": ", where));
}

Result<Place> Step::locate(Space space, uint64_t address, uint64_t size, uint32_t alignment,
                           unsigned lane, std::string_view verb) {
  Region region = regionOf(space, address, lane);
  if ((size != 0 && !region.holds(size)) || (address & (alignment - 1)) != 0)
    return describe(region, address, size, alignment, lane, verb);
  return size == 0 ? Place() : region.start + region.offset;
}

Status Step::locateFirst(const Request &request, Places &places) const {
  const Addresses &addresses = request.addresses;
  unsigned first = *Lanes(request.lanes);
  uint64_t address = addresses[first];
  Region region = regionOf(addresses.space, address, first);
  bool isWidened = hasLane(request.widenedLanes, first) &&
                   bytesOfLastWord(addresses.space, address, request.size) != 0;
  if ((!region.holds(request.size) && !isWidened) || (address & (request.alignment - 1)) != 0)
    return describe(region, address, request.size, request.alignment, first, request.verb);

  // Of the region, take the part whose addresses have the same upper half.
  uint32_t before = std::min<uint64_t>(region.offset, addresses.low[first]);
  uint32_t after = isWidened ? 0
                             : std::min<uint64_t>(region.size - region.offset - request.size,
                                                  ~addresses.low[first]);
  places.origin = region.start + (region.offset - before);
  places.size = request.size;
  // Each lane has its own local memory.
  uint32_t candidates = places.origin.space == Space::Local ? laneBits[first] : request.lanes;
  places.findLanes(addresses, candidates, before, after, request.alignment);
  return {};
}

size_t Step::bytesOfLastWord(Space space, uint64_t address, uint64_t size) const {
  if (size != 4 || address % 4 != 0 || (space != Space::Global && space != Space::Generic))
    return 0;
  size_t left = device.memory.from(address).size();
  return left < 4 ? left : 0;
}

Status Step::makeWritable(Place &place) {
  if (place.history || place.space != Space::Global || place.isReadOnly)
    return {};
  if (device.claims)
    return meetsOtherBlock();
  if (GlobalMemory::Allocation *allocation = device.memory.find(place.address)) {
    allocation->hasBeenWritten = true;
    if (allocation->copy.empty())
      allocation->makeCopy(device.configuration.cores);
    place.bytes = allocation->copy.data() + GlobalMemory::offsetOf(place.address);
  }
  return {};
}

Status Step::store(Place place, std::span<const std::byte> written) {
  if (written.empty())
    return {};
  TILECHECK_TRY(makeWritable(place));
  TILECHECK_TRY(touch(place, written.size(), written.data()));
  std::memmove(place.bytes, written.data(), written.size());
  device.changes += place.space == Space::Global ? 1 : 0;
  return {};
}

Status Step::store(Places &places, const std::byte *written) {
  TILECHECK_TRY(makeWritable(places.origin));
  TILECHECK_TRY(touch(places, written));
  places.store(written);
  device.changes += places.origin.space == Space::Global ? 1 : 0;
  return {};
}

Status Step::storeUpwards(Places &places, const std::byte *written) {
  places.keep(places.lastAtEachPlace(0));
  return store(places, written);
}

Failure Step::fault(Fault kind, std::string_view deed, std::optional<uint32_t> other) const {
  CodeQuote quote = device.program.quote(instructionIndex);
  Failure failure{.kind = Failure::Kind::Crash,
                  .message = concat("warp ", warp.index, " of ", block.name(), " ", deed),
                  .place = {device.program.path, quote.line},
                  .quotes = {quote},
                  .signature = BugSignature(kind)};
  if (other)
    failure.quotes.push_back(device.program.quote(*other, "after "));
  return failure;
}

Failure Step::unsupported(std::string_view what) const {
  CodeQuote quote = device.program.quote(instructionIndex);
  Failure failure =
      inconclusive({device.program.path, quote.line}, concat("the emulator cannot run ", what));
  failure.quotes = {quote};
  return failure;
}

} // namespace tilecheck::emulator
