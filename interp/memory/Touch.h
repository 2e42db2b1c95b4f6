// One lane's access to global memory, as far as its order with others goes.
#pragma once

#include "interp/plan/Attributes.h"

namespace tilecheck {

/// Times count the accesses and barriers of all programs, from 1.
struct Touch {
  uint32_t program = 0;
  uint32_t time = 0;
  /// The times of the program's last barrier and of its last poll before this op.
  uint32_t barrier = 0;
  uint32_t polled = 0;
  uint32_t site = 0;
  /// For a read that stands for several: the site of one that another lane or thread has made.
  uint32_t otherSite = 0;
  int32_t lane = 0;
  /// Swap for a write that does not commute with others of its kind.
  AtomicKind kind = AtomicKind::Swap;
  bool isWrite : 1 = false;
  /// A volatile load counts too.
  bool isAtomic : 1 = false;
  /// An atomic whose result is used, through which a program can learn of another's progress.
  bool isPoll : 1 = false;
  /// The order that an atomic has with other programs, which is none if its scope is `cta`.
  bool acquires : 1 = false;
  bool releases : 1 = false;
  bool hasCtaScope : 1 = false;
  /// The tile has fewer lanes than the program has threads, so all threads get to see the lane.
  bool isReplicated : 1 = false;
  /// A load that several threads make, though one of them would store the lane.
  bool isShared : 1 = false;
  /// A read whose value matters in more threads than that one.
  bool isSpread : 1 = false;
  /// Stands for the reads of several lanes.
  bool hasManyLanes : 1 = false;
};

/// What one program has done to order its accesses.
struct Fences {
  uint32_t lastBarrier = 0;
  uint32_t lastPoll = 0;
  /// The last write of more lanes than one.
  uint32_t lastWideWrite = 0;
  /// Whether Triton has put a barrier after the last access.
  bool isBarrierDue = false;
};

} // namespace tilecheck
