// What python/tilecheck/_history.py does at every launch. In Python it would add a quarter to the
// time of a small one.
#include "python/native/Bindings.h"

#include <chrono>
#include <sys/mman.h>

namespace tilecheck::python {
namespace {

using Clock = std::chrono::steady_clock;

/// A buffer up to this size is always copied.
constexpr size_t smallBytes = 4 << 10;
/// Larger copies draw on a credit, which launches earn at about this share of the speed of copying.
/// On fresh pages, a virtual machine may copy ten times more slowly.
constexpr double copyingShare = 0.05;
constexpr double creditPerSecond = 200 << 20;
/// What a kernel updates in place can be had in no other way, and may overdraw the credit.
constexpr double maxOverdraft = 16 << 20;

double secondsSince(Clock::time_point time) {
  return std::chrono::duration<double>(Clock::now() - time).count();
}

/// Copies of memory, each in place of the oldest. Fresh pages would cost more than the copying.
class Ring {
public:
  explicit Ring(size_t capacity) : capacity(capacity) {}
  Ring(const Ring &) = delete;
  ~Ring() {
    if (memory != MAP_FAILED)
      munmap(memory, capacity);
  }

  /// Gives a position, which counts all bytes that have ever been passed.
  std::optional<uint64_t> add(const void *start, size_t size) {
    if (memory == MAP_FAILED) {
      memory = mmap(nullptr, capacity, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      madvise(memory, capacity, MADV_HUGEPAGE);
    }
    if (memory == MAP_FAILED || size > capacity)
      return std::nullopt;
    if (end % capacity + size > capacity)
      end += capacity - end % capacity;
    std::copy_n(static_cast<const std::byte *>(start), size, at(end));
    return std::exchange(end, end + size);
  }

  bool read(uint64_t position, size_t size, void *to) const {
    if (end - position > capacity)
      return false;
    std::copy_n(at(position), size, static_cast<std::byte *>(to));
    return true;
  }

private:
  std::byte *at(uint64_t position) const {
    return static_cast<std::byte *>(memory) + position % capacity;
  }

  size_t capacity;
  void *memory = MAP_FAILED;
  uint64_t end = 0;
};

/// A ring's number in the two low bits, and a position in it above them.
using Copy = std::optional<uint64_t>;

struct Beginning {
  struct Use {
    bool isRead = false, isWritten = false;
    Copy copy;
  };

  llvm::SmallVector<Use, 8> uses;
  bool isAsked = false;
  Clock::time_point time;
};

class Keeper {
public:
  Keeper(size_t small, size_t large, size_t asked) : rings{Ring(small), Ring(large), Ring(asked)} {}

  Beginning begin(const Kernel &kernel, const nb::list &buffers, const nb::list &arguments,
                  bool isAsked) {
    Beginning beginning{.isAsked = isAsked};
    beginning.uses.resize(buffers.size(), {kernel.takesAddresses, kernel.takesAddresses});
    for (auto [index, isRead, isWritten] : llvm::enumerate(kernel.mayBeRead, kernel.mayBeWritten))
      if (nb::object argument = arguments[index]; nb::isinstance<nb::tuple>(argument))
        if (auto buffer = nb::cast<size_t>(nb::borrow<nb::tuple>(argument)[0]);
            buffer < buffers.size()) {
          beginning.uses[buffer].isRead |= isRead;
          beginning.uses[buffer].isWritten |= isWritten;
        }
    for (auto [index, use] : llvm::enumerate(beginning.uses))
      if (use.isRead && use.isWritten)
        use.copy = copy(buffers[index], isAsked, maxOverdraft);
    beginning.time = Clock::now();
    return beginning;
  }

  nb::list end(Beginning &beginning, const nb::list &buffers, const nb::list &originals,
               const nb::callable &watch) {
    double earned = secondsSince(beginning.time) * creditPerSecond;
    credit += std::max(earned - surcharge, 0.0);
    surcharge = std::max(surcharge - earned, 0.0);
    nb::list kept;
    for (auto [index, use] : llvm::enumerate(beginning.uses)) {
      if (use.isRead && !use.isWritten)
        use.copy = copy(buffers[index], beginning.isAsked, 0);
      nb::object buffer = originals[index];
      nb::object identity = nb::getattr(buffer.attr(owner), cdata, nb::int_(0));
      // A large copy soon makes room for others, and the input itself may then serve.
      bool needsWatch = use.isWritten || (use.isRead && (!use.copy || (*use.copy & 3) != 0));
      kept.append(nb::make_tuple(buffer.attr(name), buffer.attr(dtype), buffer.attr(start),
                                 buffer.attr(size), use.copy, identity,
                                 needsWatch ? watch(buffer, identity, use.isWritten) : nb::none()));
    }
    return kept;
  }

  bool read(uint64_t copy, size_t count, uintptr_t to) const {
    return rings.at(copy & 3).read(copy >> 2, count, std::bit_cast<void *>(to));
  }

  double credit = 0;

private:
  Copy copy(const nb::object &buffer, bool isAsked, double overdraft) {
    auto count = nb::cast<size_t>(buffer.attr(size));
    size_t ring = count <= smallBytes ? 0 : isAsked ? 2 : 1;
    if (ring == 1 && (credit < 0 || static_cast<double>(count) > credit + overdraft))
      return std::nullopt;
    Clock::time_point time = Clock::now();
    Copy position =
        rings[ring].add(std::bit_cast<void *>(nb::cast<uintptr_t>(buffer.attr(start))), count);
    if (!position)
      return std::nullopt;
    if (ring == 1) {
      credit -= static_cast<double>(count);
      surcharge += std::max(
          secondsSince(time) / copyingShare * creditPerSecond - static_cast<double>(count), 0.0);
    }
    return *position << 2 | ring;
  }

  static nb::object interned(const char *text) {
    return nb::steal(PyUnicode_InternFromString(text));
  }

  std::array<Ring, 3> rings;
  /// What slow copies have cost beyond their bytes. It is taken from what later launches earn.
  double surcharge = 0;
  nb::object name = interned("name"), dtype = interned("dtype"), start = interned("start"),
             size = interned("size"), owner = interned("owner"), cdata = interned("_cdata");
};

} // namespace

void defineKeeper(nb::module_ &module) {
  nb::class_<Beginning>(module, "Beginning").doc() = "A launch that is to be kept.";
  nb::class_<Keeper>(module, "Keeper")
      .def(nb::init<size_t, size_t, size_t>())
      .def("begin", &Keeper::begin)
      .def("end", &Keeper::end)
      .def("read", &Keeper::read)
      .def_rw("credit", &Keeper::credit);
}

} // namespace tilecheck::python
