# What is read too early on the chip is poison, so a script can waive its use.
# RUN: %python %s
import numpy as np
import pytest

import tilecheck

KERNEL = """
!buffer = !ttg.memdesc<4xf32, #ttg.swizzled_shared<{order = [0]}>, #ttg.shared_memory, mutable>
tt.func public @k(%x: !tt.ptr<f32>, %out: !tt.ptr<f32>) {
  %at = tt.make_range {start = 0 : i32, end = 4 : i32} : tensor<4xi32>
  %b = ttg.local_alloc : () -> !buffer
  amdg.buffer_load_to_local %x[%at] into %b : !tt.ptr<f32>[tensor<4xi32>] -> !buffer
  %early = ttg.local_load %b : !buffer -> tensor<4xf32>
  amdg.buffer_store %early, %out[%at] : tensor<4xf32>
  tt.return
}"""

with pytest.raises(tilecheck.UndefinedError, match="may be unfinished") as caught:
    tilecheck.run(KERNEL, 1, [np.ones(4, np.float32), np.zeros(4, np.float32)])
assert caught.value.check == "poison"
