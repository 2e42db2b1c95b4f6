#include "Unwritten.h"

#include "CallSite.h"
#include "Memory.h"

#include <ATen/TensorIterator.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

#include <sys/mman.h>
#include <unistd.h>

namespace tilecheck::device {
namespace {

using at::Tensor;

/// NaN in the floats that have one. Integers are far below zero, so that loops up to one end.
uint8_t garbageFor(c10::ScalarType type) {
  return type == c10::kBool ? 1 : c10::isIntegralType(type, false) ? 0xf7 : 0xff;
}

bool isPlain(const Tensor &tensor) {
  return tensor.defined() && tensor.layout() == c10::kStrided && !tensor.is_nested() &&
         tensor.has_storage() && tensor.numel() > 0 && tensor.storage().data();
}

std::shared_ptr<Ledger> openLedgerOf(const Tensor &tensor) {
  return isPlain(tensor) ? openLedger(tensor.storage().data()) : nullptr;
}

/// Evenly spaced elements of one tensor. Both numbers count bytes of its storage.
struct Row {
  int64_t offset, stride;

  uint64_t at(int64_t index) const { return offset + index * stride; }
};

/// Calls `visit(row of a, row of b, length)` for the elements that belong together.
void forEachRow(const Tensor &a, const Tensor &b, const auto &visit) {
  at::TensorIterator iterator = at::TensorIteratorConfig()
                                    .check_all_same_dtype(false)
                                    .check_all_same_device(false)
                                    .add_const_input(a)
                                    .add_const_input(b)
                                    .build();
  auto rowOf = [](const Tensor &tensor, const char *first, int64_t stride) {
    return Row{first - static_cast<const char *>(tensor.storage().data()), stride};
  };
  iterator.serial_for_each(
      [&](char **data, const int64_t *strides, int64_t length) {
        visit(rowOf(a, data[0], strides[0]), rowOf(b, data[1], strides[1]), length);
      },
      {0, iterator.numel()});
}

/// Calls `visit(offset, size)` for bytes of its storage, until it has had all of the tensor's.
void forEachRun(const Tensor &tensor, const auto &visit) {
  int64_t size = tensor.element_size();
  if (tensor.is_non_overlapping_and_dense())
    return visit(tensor.storage_offset() * size, tensor.nbytes());
  forEachRow(tensor, tensor, [&](Row row, Row, int64_t length) {
    if (row.stride == size)
      return visit(row.offset, length * size);
    for (int64_t index = 0; index < (row.stride ? length : 1); ++index)
      visit(row.at(index), size);
  });
}

/// Marks the elements of `to` as unwritten for which `isUnwritten(place in to, place in from)`.
void markWhere(const Tensor &to, const Tensor &from, const char *site, const auto &isUnwritten) {
  std::shared_ptr<Ledger> ledger;
  forEachRow(to, from, [&](Row own, Row other, int64_t length) {
    for (int64_t index = 0; index < length; ++index) {
      if (!isUnwritten(own.at(index), other.at(index)))
        continue;
      if (!ledger)
        ledger = ledgerFor(to.storage().data(), site);
      if (!ledger)
        return;
      ledger->markUnwritten(own.at(index), to.element_size());
    }
  });
}

} // namespace

void leaveUnwritten(const c10::Storage &storage, c10::ScalarType type, size_t kept,
                    const Ledger *old) {
  if (storage.nbytes() == 0)
    return;
  auto *start = static_cast<char *>(storage.mutable_data());
  fillLazily(start + kept, storage.nbytes() - kept, garbageFor(type));
  auto ledger = std::make_shared<Ledger>(storage.nbytes(), old ? old->site : callSite());
  if (old && ledger->written) {
    std::copy_n(old->written.bits, kept / 8, ledger->written.bits);
    for (size_t byte = kept / 8 * 8; byte < kept; ++byte)
      ledger->written.set(byte, 1, !old->written.hasUnwritten(byte, 1));
  } else if (ledger->written) {
    ledger->markWritten(0, kept);
  }
  keepLedger(start, std::move(ledger));
}

const char *findUnwritten(const Tensor &tensor) {
  std::shared_ptr<Ledger> ledger = openLedgerOf(tensor);
  bool isFound = false;
  if (ledger)
    forEachRun(tensor, [&](uint64_t offset, uint64_t size) {
      isFound = isFound || ledger->written.hasUnwritten(offset, size);
    });
  return isFound ? ledger->site : nullptr;
}

void markWritten(const Tensor &tensor) {
  if (std::shared_ptr<Ledger> ledger = openLedgerOf(tensor))
    forEachRun(tensor, [&](uint64_t offset, uint64_t size) { ledger->markWritten(offset, size); });
}

void copyMarks(const Tensor &to, const Tensor &from) {
  markWritten(to);
  addMarks(to, from);
}

void addMarks(const Tensor &to, const Tensor &from) {
  const char *site = findUnwritten(from);
  std::shared_ptr<Ledger> source = openLedgerOf(from);
  if (site && source && isPlain(to))
    markWhere(to, from, site, [&, size = from.element_size()](uint64_t, uint64_t offset) {
      return source->written.hasUnwritten(offset, size);
    });
}

size_t extentOf(const Tensor &tensor) {
  return isPlain(tensor) ? at::detail::computeStorageNbytes(tensor.sizes(), tensor.strides(),
                                                            tensor.element_size())
                         : 0;
}

Tensor withOtherGarbage(const Tensor &tensor, Garbage garbage) {
  if (!isPlain(tensor))
    return tensor.clone();
  // A matrix product may round otherwise at another alignment.
  constexpr size_t alignment = 64;
  size_t size = tensor.element_size(), first = tensor.storage_offset() * size;
  size_t lead = first % alignment, extent = extentOf(tensor);
  Tensor whole = at::empty(static_cast<int64_t>((lead + extent) / size), tensor.options());
  auto *bytes = static_cast<uint8_t *>(whole.mutable_data_ptr()) + lead;
  std::memcpy(bytes, tensor.const_data_ptr(), extent);
  // An integer has at most three bytes that are not zero, since it may be taken for a size.
  auto integerByte = [&](size_t index) {
    if (garbage == Garbage::High && tensor.scalar_type() != c10::kBool)
      return index < 3 ? 0x4b : 0;
    return int{garbage != Garbage::Low && index == 0};
  };
  bool isInteger = c10::isIntegralType(tensor.scalar_type(), true);
  if (std::shared_ptr<Ledger> ledger = openLedgerOf(tensor))
    for (uint64_t at = first, end = first + extent;
         (at = ledger->written.findUnwritten(at, end)) < end; ++at)
      bytes[at - first] = isInteger                 ? integerByte(at % size)
                          : garbage == Garbage::Low ? 0xcb
                                                    : 0x4b;
  Tensor copy =
      whole.as_strided(tensor.sizes(), tensor.strides(), static_cast<int64_t>(lead / size));
  copy._set_conj(tensor.is_conj());
  copy._set_neg(tensor.is_neg());
  return copy;
}

void markDifferences(const Tensor &result, const Tensor &other, const char *site) {
  if (!isPlain(result) || !isPlain(other) || result.sizes() != other.sizes())
    return;
  const auto *own = static_cast<const char *>(result.storage().data());
  const auto *theirs = static_cast<const char *>(other.storage().data());
  markWhere(result, other, site, [&, size = result.element_size()](uint64_t a, uint64_t b) {
    return std::memcmp(own + a, theirs + b, size) != 0;
  });
}

Tensor untouchedLike(const Tensor &tensor) {
  size_t extent = extentOf(tensor);
  void *pages = mmap(nullptr, extent, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  TORCH_CHECK(pages != MAP_FAILED, "cannot map ", extent, " bytes");
  madvise(pages, extent, MADV_NOHUGEPAGE);
  return at::from_blob(
      pages, tensor.sizes(), tensor.strides(), [extent](void *pages) { munmap(pages, extent); },
      tensor.options());
}

void markAsTouched(const Tensor &tensor, const Tensor &untouched) {
  std::shared_ptr<Ledger> ledger = openLedgerOf(tensor);
  size_t extent = extentOf(tensor), page = getpagesize(), size = tensor.element_size();
  std::vector<unsigned char> isResident((extent + page - 1) / page, 1);
  mincore(untouched.mutable_data_ptr(), extent, isResident.data());
  const auto *own = static_cast<const char *>(tensor.const_data_ptr());
  const auto *other = static_cast<const char *>(untouched.const_data_ptr());
  // Garbage is never zero, so an element is equal in both only if it was written.
  for (size_t first = 0; ledger && first < extent; first += page)
    for (size_t at = first; isResident[first / page] & 1 && at < std::min(extent, first + page);
         at += size)
      if (std::memcmp(own + at, other + at, size) == 0)
        ledger->markWritten(tensor.storage_offset() * size + at, size);
}

extern "C" {

/// The bits of the allocation that starts there, or null if all is written.
uint8_t *tilecheckWrittenBits(const char *start, uint64_t size) {
  std::shared_ptr<Ledger> ledger = openLedger(start);
  if (ledger && size > ledger->size) // The bits would not reach.
    ledger->markWritten(0, ledger->size);
  return ledger && !ledger->isComplete() ? ledger->written.bits : nullptr;
}
const char *tilecheckAllocationSite(const char *start) {
  std::shared_ptr<Ledger> ledger = openLedger(start);
  return ledger ? ledger->site : "";
}
void tilecheckCopyMarks(c10::TensorImpl *to, c10::TensorImpl *from) {
  auto tensorOf = [](c10::TensorImpl *impl) {
    return Tensor(
        c10::intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>::reclaim_copy(impl));
  };
  copyMarks(tensorOf(to), tensorOf(from));
}
/// Call it once the bits are as they were before.
void tilecheckReopenLedger(const char *start) {
  if (std::shared_ptr<Ledger> ledger = ledgerFor(start, nullptr))
    ledger->firstUnwritten = 0;
}
}

} // namespace tilecheck::device
