// An access to memory by a warp, as far as the memory model tells one from another.
#pragma once

#include "emulator/core/Clock.h"

namespace tilecheck::emulator {

/// The path by which memory is reached. From the generic one to another, order takes a fence.
enum class Proxy : uint8_t {
  Generic,
  /// Bulk copies, and the tensor cores that read shared memory.
  Async,
  /// The publishing of a tensor map, or its use by a copy.
  TensorMap,
  /// The fence that acquires a tensor map. It counts as a read of the map.
  TensorMapFence,
  /// Mbarriers and `cp.async`, which Hopper orders with the async proxy without a fence.
  Any,
  /// The generic one, for bytes that only pass on a tensor map or the address of tensor memory.
  /// Their use is over before a copy can start, and Triton gives them to one with no fence.
  Scratch,
  /// AMD's scalar cache, which the writes of the launch do not reach.
  Scalar,
};

/// Later ones are wider.
enum class Scope : uint8_t { None, Block, Cluster, Device, System };

struct Access {
  /// Atomics and strong stores are updates, and strong loads are polls. None of those race with
  /// each other, if the scope of each includes the other's thread.
  enum class Kind : uint8_t { Read, Poll, Write, Update };

  static bool reads(Kind kind) { return kind == Kind::Read || kind == Kind::Poll; }
  /// Whether two accesses whose scopes include each other need an order.
  static bool clash(Kind a, Kind b) {
    return a == Kind::Write || b == Kind::Write || (a == Kind::Read && b == Kind::Update) ||
           (a == Kind::Update && b == Kind::Read);
  }

  /// The narrowest scope that includes the threads of both.
  Scope scopeWith(const Access &other) const {
    return cluster != other.cluster ? Scope::Device
           : rank != other.rank     ? Scope::Cluster
                                    : Scope::Block;
  }

  Kind kind = Kind::Read;
  Proxy proxy = Proxy::Generic;
  /// For a strong access.
  Scope scope = Scope::Device;
  bool isAsynchronous : 1 = false;
  /// A strong load or a `cas` of 32 bits. LLVM makes a narrower atomic of those.
  bool mayBeWidened : 1 = false;
  /// A load through a cache that the launch's writes do not reach.
  bool isNonCoherent : 1 = false;
  /// Of its block in the cluster.
  uint8_t rank : 4 = 0;
  /// Counted through all blocks of the cluster.
  uint16_t warp = 0;
  uint32_t cluster = 0;
  uint32_t instruction = 0;
  /// What a warp must have seen to know that the access is over. Time 0 is before the launch.
  Moment end;
};

} // namespace tilecheck::emulator
