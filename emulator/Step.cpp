#include "emulator/Step.h"

#include "support/Text.h"

#include "llvm/ADT/StringRef.h"

namespace tilecheck::emulator {
namespace {

/// The variable that `offset` lies in, or has most likely strayed from. There must be one.
const Variable &variableNear(std::span<const Variable> variables, int64_t offset) {
  auto next = std::ranges::upper_bound(variables, offset, {},
                                       [](const Variable &each) { return int64_t{each.offset}; });
  return next == variables.begin() ? *next : next[-1];
}

} // namespace

std::string Program::textOf(const Instruction &instruction) const {
  llvm::StringRef rest = text;
  for (unsigned line = 1; line < instruction.line; ++line)
    rest = rest.split('\n').second;
  std::string words;
  for (char c : rest.split('\n').first.split("//").first.trim())
    if (c != ' ' && c != '\t')
      words += c;
    else if (!words.ends_with(' '))
      words += ' ';
  constexpr size_t longest = 160;
  return printable(concat(words.substr(0, longest), words.size() > longest ? "..." : ""));
}

CodeQuote Program::quote(const Instruction &instruction, std::string lead) const {
  return {std::move(lead), instruction.line, textOf(instruction),
          printable(origins[instruction.origin])};
}

Addresses Step::read(const Address &address) const {
  Addresses addresses;
  addresses.space = address.space;
  if (active == 0)
    return addresses;
  inVectors([&] {
    const ptx::Operand &base = address.base;
    bool isNarrow = address.space == Space::Shared || base.type.width() < 64;
    // In the other spaces, only a parameter or a constant can have an address of 32 bits.
    bool isStatic = isNarrow && address.space != Space::Shared && address.space != Space::Local;
    uint64_t offset = address.offset + base.constant;
    uint32_t low = offset;
    uint32_t high = isStatic ? window::statics >> 32 : isNarrow ? 0 : offset >> 32;
    addresses.high.fill(high);
    if (!base.isRegister())
      return addresses.low.fill(low);
    const Row &lows = warp.registers.low(base.index);
    const Row &highs = warp.registers.high(base.index);
    forEachLane([&](unsigned lane) { addresses.low[lane] = lows[lane] + low; });
    if (!isNarrow)
      forEachLane([&](unsigned lane) {
        addresses.high[lane] = highs[lane] + high + (addresses.low[lane] < low ? 1 : 0);
      });
  });
  return addresses;
}

[[gnu::always_inline]] inline Step::Region Step::regionOf(Space space, uint64_t address,
                                                          unsigned lane) const {
  Device &device = block.device;
  const Program &program = device.program;
  uint64_t base = address & -window::size;
  if (space == Space::Generic && (base == window::shared || base == window::local)) {
    space = base == window::shared ? Space::Shared : Space::Local;
    address -= base;
  }
  Region region;
  std::span<const Variable> variables;
  if (space == Space::Shared) {
    region = {{block.shared.data(), window::firstShared, &block.sharedHistory, space},
              block.shared.size(),
              static_cast<int32_t>(address - firstSharedAddress),
              "shared memory"};
    if (region.offset < int64_t{program.dynamicSharedAddress - firstSharedAddress})
      variables = program.sharedVariables;
  } else if (space == Space::Local) {
    region = {{warp.local.data() + lane * program.localBytes, window::local, nullptr, space},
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
  const Variable &variable = variableNear(variables, region.offset);
  region.start.isReadOnly = variable.isReadOnly;
  return {region.start + variable.offset, variable.bytes, region.offset - variable.offset,
          variable.name};
}

Failure Step::describe(const Region &region, uint64_t address, uint64_t size, uint32_t alignment,
                       unsigned lane, std::string_view verb) const {
  std::string where = region.name.empty()
                          ? block.device.memory.describe(address)
                          : concat("byte ", region.offset, " of ", printable(region.name),
                                   ", which has ", plural(region.size, "byte"));
  std::string deed = concat(verb, " ", plural(size, "byte"), " in lane ", lane);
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
  size_t left = block.device.memory.from(address).size();
  return left < 4 ? left : 0;
}

Status Step::makeWritable(Place &place) {
  if (place.history || place.space != Space::Global || place.isReadOnly)
    return {};
  if (block.device.claims)
    return meetsOtherBlock();
  if (GlobalMemory::Allocation *allocation = block.device.memory.find(place.address)) {
    allocation->hasBeenWritten = true;
    if (allocation->copy.empty())
      allocation->makeCopy(block.device.configuration.cores);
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
  block.device.changes += place.space == Space::Global ? 1 : 0;
  return {};
}

Status Step::store(Places &places, const std::byte *written) {
  TILECHECK_TRY(makeWritable(places.origin));
  TILECHECK_TRY(touch(places, written));
  places.store(written);
  block.device.changes += places.origin.space == Space::Global ? 1 : 0;
  return {};
}

Status Step::storeUpwards(Places &places, const std::byte *written) {
  if (places.lastAtEachPlace(0) == places.lanes)
    return store(places, written);
  for (unsigned lane : Lanes(places.lanes))
    TILECHECK_TRY(store(places[lane], {written + lane * places.size, places.size}));
  return {};
}

Failure Step::fault(Fault kind, std::string_view deed, std::optional<uint32_t> other) const {
  const Program &program = block.device.program;
  Failure failure{.kind = Failure::Kind::Crash,
                  .message = concat("warp ", warp.index, " of ", block.name(), " ", deed),
                  .place = program.placeOf(instruction),
                  .quotes = {program.quote(instruction)},
                  .signature = BugSignature(kind)};
  if (other)
    failure.quotes.push_back(program.quote(program.instructions[*other], "after "));
  return failure;
}

Failure Step::unsupported(std::string_view what) const {
  const Program &program = block.device.program;
  Failure failure =
      inconclusive(program.placeOf(instruction), concat("the emulator cannot run ", what));
  failure.quotes = {program.quote(instruction)};
  return failure;
}

} // namespace tilecheck::emulator
