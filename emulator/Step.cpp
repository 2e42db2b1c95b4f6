#include "emulator/Step.h"

#include "support/Text.h"

#include "llvm/ADT/StringRef.h"

namespace tilecheck::emulator {
namespace {

std::string_view verbOf(Access::Kind kind) {
  if (kind == Access::Kind::Update)
    return "updates";
  return Access::reads(kind) ? "reads" : "writes";
}

std::span<std::byte> tail(std::span<std::byte> all, uint64_t offset) {
  return offset < all.size() ? all.subspan(offset) : std::span<std::byte>();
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

WarpRegister Step::read(const Address &address) const {
  WarpRegister values = read(address.base);
  bool isNarrow = address.space == Space::Shared || address.base.type.width() < 64;
  uint64_t mask = isNarrow ? window::size - 1 : ~uint64_t{0};
  // In the other spaces, only a parameter or a constant can have an address of 32 bits.
  bool isStatic = isNarrow && address.space != Space::Shared && address.space != Space::Local;
  for (uint64_t &value : values)
    value = ((value + address.offset) & mask) | (isStatic ? window::statics : 0);
  return values;
}

Result<Place> Step::locate(Space space, uint64_t address, uint64_t size, uint32_t alignment,
                           unsigned lane, std::string_view verb) {
  Device &device = block.device;
  uint64_t region = address & -window::size;
  if (space == Space::Generic && (region == window::shared || region == window::local)) {
    space = region == window::shared ? Space::Shared : Space::Local;
    address -= region;
  }
  std::span<std::byte> all;
  int64_t offset = address;
  const char *name = nullptr;
  if (space == Space::Shared) {
    all = block.shared.bytes();
    offset = static_cast<int32_t>(address - firstSharedAddress);
    name = "shared memory";
  } else if (space == Space::Local) {
    all =
        std::span(warp.local).subspan(lane * device.program.localBytes, device.program.localBytes);
    name = "local memory";
  } else if (region == window::statics) {
    all = device.statics;
    offset -= region;
    name = "the parameters and variables";
  }
  std::span<std::byte> bytes = name ? tail(all, offset) : device.memory.from(address);
  bool fits = size <= bytes.size();
  if (fits && (address & (alignment - 1)) == 0)
    return Place{bytes.data(), space == Space::Generic ? Space::Global : space,
                 static_cast<uint32_t>(offset)};

  std::string where =
      name ? concat("byte ", offset, " of ", name, ", which has ", plural(all.size(), "byte"))
           : device.memory.describe(address);
  std::string deed = concat(verb, " ", plural(size, "byte"), " in lane ", lane);
  if (!fits)
    return fault(Fault::OutOfBounds, concat(deed, " out of bounds, at ", where));
  return fault(Fault::Misaligned,
               concat(deed, " at an address that is not a multiple of ", alignment, ": ", where));
}

std::span<std::byte> Step::lastWord(Space space, uint64_t address, uint64_t size) const {
  if (size != 4 || address % 4 != 0 || (space != Space::Global && space != Space::Generic))
    return {};
  std::span<std::byte> bytes = block.device.memory.from(address);
  return bytes.size() < 4 ? bytes : std::span<std::byte>();
}

void Step::beginAccess(Access::Kind kind, std::optional<Moment> end) {
  access = kind;
  block.shared.begin({kind, end.has_value(), static_cast<uint16_t>(warp.index), instructionIndex(),
                      end.value_or(warp.now())},
                     warp.clock);
}

Status Step::touch(const Place &place, uint32_t size, const std::byte *written) {
  if (place.space != Space::Shared)
    return {};
  std::optional<Conflict> conflict = block.shared.touch(place.offset, size, written);
  return conflict ? describe(*conflict) : Status();
}

Status Step::store(const Place &place, std::span<const std::byte> written) {
  TILECHECK_TRY(touch(place, written.size(), written.data()));
  std::memmove(place.bytes, written.data(), written.size());
  block.device.changes += place.space == Space::Global ? 1 : 0;
  return {};
}

// Where a fence stands is not followed: any in the program gives every strong access both powers.
void Step::acquire(const Place &place, Ordering ordering) {
  if (place.space != Space::Shared || !(ordering.acquires || block.device.program.hasFences))
    return;
  if (auto found = block.releases.find(place.offset); found != block.releases.end())
    warp.clock.join(found->second);
}

void Step::release(const Place &place, Ordering ordering) {
  if (place.space == Space::Shared && (ordering.releases || block.device.program.hasFences))
    warp.release(block.releases[place.offset]);
}

Failure Step::describe(const Conflict &conflict) const {
  const Access &earlier = conflict.earlier;
  std::string deed = concat(verbOf(access), " byte ", conflict.offset, " of shared memory, which ");
  const Instruction *other = &block.device.program.instructions[earlier.instruction];
  if (earlier.isAsynchronous)
    return fault(Fault::UnfinishedAsyncWork,
                 concat(deed, "asynchronous work of warp ", earlier.warp, " ", verbOf(earlier.kind),
                        ", without a wait and a barrier between them"),
                 other);
  return fault(Fault::Race,
               concat(deed, "warp ", earlier.warp, " ", verbOf(earlier.kind),
                      ", without a barrier between them"),
               other);
}

Failure Step::fault(Fault kind, std::string_view deed, const Instruction *other) const {
  const Program &program = block.device.program;
  Failure failure{.kind = Failure::Kind::Crash,
                  .message = concat("warp ", warp.index, " of ", block.name(), " ", deed),
                  .place = program.placeOf(instruction),
                  .quotes = {program.quote(instruction)},
                  .signature = BugSignature(kind)};
  if (other)
    failure.quotes.push_back(program.quote(*other, "after "));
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
