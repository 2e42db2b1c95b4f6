#include "emulator/core/GlobalMemory.h"

#include "case/LargePages.h"
#include "support/Text.h"

#include "llvm/Support/MathExtras.h"

namespace tilecheck::emulator {

// Most of the time goes to the system, which clears each page as it is first touched.
void GlobalMemory::Allocation::makeCopy(unsigned cores) {
  if (copy.empty())
    copy = Bytes(llvm::alignTo(original.size(), 4));
  forEachLargePage(original.size(), cores, [&](size_t offset, size_t size) {
    std::copy_n(original.data() + offset, size, copy.data() + offset);
  });
  std::fill(copy.begin() + original.size(), copy.end(), std::byte{0xa5});
}

uint64_t GlobalMemory::allocate(std::string name, Bytes contents, Use use) {
  allocations.push_back({std::move(name), std::move(contents), use});
  return (allocations.size() << regionBits) + start;
}

void GlobalMemory::reset(unsigned cores) {
  for (Allocation &each : allocations)
    if (each.use == Use::ReadAndWritten || each.original.size() % 4 != 0 || !each.copy.empty())
      each.makeCopy(cores);
}

bool GlobalMemory::expectWrites() {
  bool isNew = false;
  for (Allocation &each : allocations)
    if (each.hasBeenWritten)
      isNew |= std::exchange(each.use, Use::ReadAndWritten) == Use::Read;
  return isNew;
}

std::span<const std::byte> GlobalMemory::from(uint64_t address) {
  Allocation *allocation = find(address);
  return allocation ? allocation->bytes().subspan(offsetOf(address)) : std::span<std::byte>();
}

Bytes GlobalMemory::share(size_t index) const {
  const Allocation &allocation = allocations[index];
  Bytes bytes = (allocation.copy.empty() ? allocation.original : allocation.copy).share();
  bytes.resize(allocation.original.size());
  return bytes;
}

std::vector<uint64_t> GlobalMemory::writtenSizes() const {
  std::vector<uint64_t> sizes;
  sizes.reserve(allocations.size());
  for (const Allocation &allocation : allocations)
    sizes.push_back(allocation.use == Use::ReadAndWritten ? allocation.copy.size() : 0);
  return sizes;
}

std::string GlobalMemory::nameOf(uint64_t address) const {
  return concat("byte ", offsetOf(address), " of ", printable(allocations[indexOf(address)].name));
}

std::string GlobalMemory::describe(uint64_t address) const {
  if (indexOf(address) >= allocations.size())
    return concat("the address ", address, ", which is near no buffer");
  return concat(nameOf(address), ", which has ",
                plural(allocations[indexOf(address)].original.size(), "byte"));
}

} // namespace tilecheck::emulator
