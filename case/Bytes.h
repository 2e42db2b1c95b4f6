// The contents of a buffer: its own, or memory that belongs to an array or a mapped file.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace tilecheck {

/// A copy always has memory of its own.
class Bytes {
public:
  using value_type = std::byte;

  Bytes() = default;
  /// Zeros.
  explicit Bytes(size_t size);
  explicit Bytes(std::span<const std::byte> contents);
  Bytes(const std::vector<std::byte> &contents) : Bytes(std::span(contents)) {}
  /// Reads and writes go to `memory`, which lasts as long as `keeper` or, without one, as this.
  static Bytes borrow(std::span<std::byte> memory, std::shared_ptr<void> keeper = nullptr);

  Bytes(const Bytes &other) : Bytes(std::span<const std::byte>(other.memory)) {}
  Bytes(Bytes &&other) noexcept { swap(other); }
  Bytes &operator=(Bytes other) noexcept {
    swap(other);
    return *this;
  }

  /// The same memory, for a holder that only reads it.
  Bytes share() const { return borrow(memory, keeper); }

  size_t size() const { return memory.size(); }
  bool empty() const { return memory.empty(); }
  std::byte *data() { return memory.data(); }
  const std::byte *data() const { return memory.data(); }
  std::byte *begin() { return data(); }
  const std::byte *begin() const { return data(); }
  std::byte *end() { return data() + size(); }
  const std::byte *end() const { return data() + size(); }
  std::byte &operator[](size_t index) { return memory[index]; }
  const std::byte &operator[](size_t index) const { return memory[index]; }

  /// Cuts the end off, or adds zeros in memory of its own.
  void resize(size_t size);
  bool operator==(const Bytes &other) const;

private:
  void swap(Bytes &other) noexcept {
    std::swap(memory, other.memory);
    std::swap(spare, other.spare);
    std::swap(keeper, other.keeper);
  }

  std::span<std::byte> memory;
  /// How many zeros of its own follow.
  size_t spare = 0;
  std::shared_ptr<void> keeper;
};

} // namespace tilecheck
