// A small record of planes that copies of a tile share.
#pragma once

#include "interp/tile/Storage.h"

#include <memory>

namespace tilecheck {

/// A counted reference to a `T` in pooled storage, or nothing. It stays on its thread.
template <typename T>
class Shared {
public:
  Shared() = default;
  explicit Shared(T value) : storage(sizeof(T)) { new (storage.as<T>()) T(std::move(value)); }
  Shared(const Shared &) = default;
  Shared(Shared &&) = default;
  Shared &operator=(Shared other) noexcept {
    std::swap(storage, other.storage);
    return *this;
  }
  ~Shared() {
    if (storage) [[unlikely]]
      release();
  }

  explicit operator bool() const { return bool(storage); }
  const T &operator*() const { return *storage.as<T>(); }
  const T *operator->() const { return storage.as<T>(); }

  /// The record, which is made or copied first so that no other reference sees the change.
  T &edit() {
    if (!storage || storage.isShared())
      *this = Shared(storage ? **this : T());
    return *storage.as<T>();
  }

private:
  [[gnu::noinline]] void release() {
    if (!storage.isShared())
      std::destroy_at(storage.as<T>());
  }

  Storage storage;
};

} // namespace tilecheck
