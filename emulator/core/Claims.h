// What the clusters of a launch have taken of global memory. While every claim holds, no cluster
// has met another, so they may run in any order, and none has to know what another has done.
#pragma once

#include "emulator/core/GlobalMemory.h"

namespace tilecheck::emulator {

/// Any thread may use it. A cluster claims bytes before it touches them.
class Claims {
public:
  /// What one cluster has. Many may read a byte, or one may read and write it.
  enum class Right : uint8_t { None, Read, Write };

  explicit Claims(const GlobalMemory &memory);

  /// For a cluster that has the lesser right `held` to these bytes. Says whether it gets `wanted`.
  bool claim(uint64_t address, uint64_t size, Right held, Right wanted);
  /// For atomics whose results are not used. Many clusters may make those, if none does anything
  /// else.
  bool claimForUpdates(uint64_t address, uint64_t size);

private:
  /// Each has a bit for each byte.
  enum Plane : uint8_t { IsRead, IsReadByMore, IsWritten, IsUpdated, PlaneCount };
  class Word;

  template <typename Take>
  bool takeEach(uint64_t address, uint64_t size, Take take);

  /// For each allocation that is written, its planes one after the other.
  std::vector<Bytes> planes;
};

} // namespace tilecheck::emulator
