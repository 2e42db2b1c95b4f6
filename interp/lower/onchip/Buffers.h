// What the rules for TTGIR share. They check the shapes and types that the engine relies on, since
// the verifier does not.
#pragma once

#include "interp/lower/Lowering.h"
#include "ir/dialect/ChannelOps.h"
#include "ir/dialect/GpuOps.h"
#include "ir/dialect/NvidiaOps.h"

namespace tilecheck::lower {

/// The threads of a program, or of `warps` of its warps. None for TTIR.
std::optional<unsigned> threadsOf(const Module &module, std::optional<int64_t> warps = {});
bool isForAmd(const Module &module);

template <typename... Ops>
bool hasOp(const Module &module) {
  auto visit = [](mlir::Operation *op) {
    return mlir::WalkResult(mlir::failure(mlir::isa<Ops...>(op)));
  };
  return module.root()->walk(visit).wasInterrupted();
}

/// What an i128 is held as. It can only be a response of cluster launch control.
inline TileType responseType() { return numbers(Scalar::I64, {2}); }

/// The tile that a buffer holds.
TileType contentsOf(mlir::Value buffer);

Register readBuffer(Lowering &lowering, mlir::Value buffer, Transfer transfer = {});
/// Fails unless `value` has the buffer's type. `extra`, unless null, is the mask of a masked
/// transfer, or else the barrier that counts the bytes.
Status writeBuffer(Lowering &lowering, mlir::Operation *op, mlir::Value buffer, Register value,
                   Transfer transfer = {}, mlir::Value extra = {});

/// What one block of a cluster holds of `buffer`, or copies of a slice, in elements.
size_t lanesPerBlock(mlir::Value buffer);
/// For a write whose bytes a barrier counts, which are those that its own block gets.
Transfer countedTransfer(mlir::Value buffer);
/// For an op that a pass has given scratch space in shared memory.
void writeScratch(Lowering &lowering, mlir::Operation *op);

/// Makes the access to global memory that was emitted last that of an asynchronous copy, which
/// `unit` or else `barrier` finishes.
void beginCopy(Lowering &lowering, Unit unit, mlir::Value barrier = {});
/// Called at the end of a kernel, which is when its TMA stores are finished at the latest.
void finishTmaStores(Builder &builder);

/// The blocks whose `tcgen05.commit` reaches one barrier, if it goes to all that share one of
/// `buffers`.
uint32_t committersOf(const Lowering &lowering, mlir::ValueRange buffers);

/// Binds `result` to the box of its shape at `offsets` in `source`. It may lack leading dimensions
/// of length 1.
Status takeBox(Lowering &lowering, mlir::Operation *op, mlir::Value source, RegisterList offsets,
               mlir::Value result);
/// The same for the element at `index` of the first dimension.
Status takeSlot(Lowering &lowering, mlir::Operation *op, mlir::Value source, Register index,
                mlir::Value result);

/// Runs what `emit` adds only if `predicate`, which may be null, holds.
Status emitIf(Lowering &lowering, mlir::Value predicate, llvm::function_ref<Status()> emit);

/// Ends a group of the work of `unit`, and gives its token.
Register commit(Builder &builder, Unit unit);
Register await(Builder &builder, Backlog backlog, RegisterList tokens = {});
/// Binds a token that only orders ops for the compiler. `token` may be null.
void bindIdleToken(Lowering &lowering, mlir::Value token);

/// Lowers `body` as what a program does unless another has cancelled its launch.
Status emitUnlessCancelled(Lowering &lowering, llvm::function_ref<Status()> body);

/// For ops that order what the engine never reorders.
template <typename Op>
Status lowerToNothing(Lowering &, Op) {
  return {};
}

} // namespace tilecheck::lower
