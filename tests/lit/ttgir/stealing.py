# What is legal under cluster launch control: any program may do the work of one that never starts.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t
import numpy as np
from kernels import judge_case, scratch

kernel = scratch / "kernel.ttgir"
kernel.write_text("""
!response = !ttg.memdesc<2xi64, #ttg.swizzled_shared<{order = [0]}>, #ttg.shared_memory, mutable>
tt.func public @k(%squares: !tt.ptr<i32>, %workers: !tt.ptr<i32>) {
  %own = tt.get_program_id x : i32
  scf.while (%i = %own) : (i32) -> i128 {
    %square = arith.muli %i, %i : i32
    %place = tt.addptr %squares, %i : !tt.ptr<i32>, i32
    tt.store %place, %square : !tt.ptr<i32>
    %worker = tt.addptr %workers, %i : !tt.ptr<i32>, i32
    tt.store %worker, %own : !tt.ptr<i32>
    %words = ttng.clc_try_cancel_sync : tensor<2xi64>
    %response = ttg.local_alloc %words : (tensor<2xi64>) -> !response
    %answer = ttng.clc_load_result %response : !response -> i128
    %goesOn = ttng.clc_is_canceled %answer : i128 -> i1
    scf.condition(%goesOn) %answer : i128
  } do {
  ^bb0(%answer: i128):
    %next = ttng.clc_get_program_id %answer, x : i128 -> i32
    scf.yield %next : i32
  }
  tt.return
}
""")
pieces = np.arange(12, dtype=np.int32)
inputs = {"squares": np.full_like(pieces, -1), "workers": np.full_like(pieces, -1)}
for workers in (pieces, pieces % 2):
    outputs = {"squares": pieces**2, "workers": workers}
    judge_case("inconclusive", kernel, [12], inputs, outputs)
    judge_case("agree", kernel, [12], inputs, outputs, "--scratch", "workers")
    outputs["squares"][5] = -1
    judge_case("mismatch", kernel, [12], inputs, outputs, "--scratch", "workers")
