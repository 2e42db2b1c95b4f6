"""Shows a bug in Triton. It exits with 0 only if the bug is gone."""

import inspect
import json
import tempfile
from pathlib import Path
from typing import Any

import triton
from triton._C.libtriton import ir, passes
from triton.backends import compiler as backends
from triton.compiler.compiler import make_backend

KERNEL = r"""
module {
  tt.func public @kernel(%arg0: !tt.tensordesc<tensor<128x16xf16>>, %arg1: i32, %arg2: i32, %arg3: i64, %arg4: i64, %arg5: !tt.ptr<f16>, %arg6: i32) {
    %c0_i32 = arith.constant 0 : i32
    %cst = arith.constant dense<0.000000e+00> : tensor<128x16xf32>
    %0 = scf.for %arg7 = %c0_i32 to %arg6 step %arg6 iter_args(%arg8 = %cst) -> (tensor<128x16xf32>)  : i32 {
      %3 = tt.descriptor_load %arg0[%c0_i32, %arg7] : !tt.tensordesc<tensor<128x16xf16>> -> tensor<128x16xf16>
      %cst_0 = arith.constant dense<1.000000e+00> : tensor<16x16xf16>
      %4 = tt.dot %3, %cst_0, %arg8, inputPrecision = tf32 : tensor<128x16xf16> * tensor<16x16xf16> -> tensor<128x16xf32>
      scf.yield %4 : tensor<128x16xf32>
    } {tt.warp_specialize}
    %1 = tt.splat %arg5 : !tt.ptr<f16> -> tensor<128x16x!tt.ptr<f16>>
    %2 = arith.truncf %0 : tensor<128x16xf32> to tensor<128x16xf16>
    tt.store %1, %2 : tensor<128x16x!tt.ptr<f16>>
    tt.return
  }
}
"""
CASE = json.loads(r"""
{
 "target": "cuda:90",
 "options": {},
 "first_stage": "ttir",
 "can_launch": false,
 "message": "after the pass nvgpu-warp-specialization: the kernel becomes undefined: <after nvgpu-warp-specialization>:101:9: ttng.async_tma_copy_global_to_local stops the kernel: it copies 2048 elements, but its buffer has 1024, in program (0, 0, 0), the default partition",
 "grid": [1,1,1],
 "arguments": [["arg0",0], 0, 0, 0, 1, ["arg5",0], 1],
 "elements": [],
 "buffers": {"arg0":"0000","arg5":"0000"},
 "ir_before": "#blocked = #ttg.blocked<{sizePerThread = [4, 4], threadsPerWarp = [8, 4], warpsPerCTA = [4, 1], order = [1, 0]}>\n#blocked1 = #ttg.blocked<{sizePerThread = [1, 8], threadsPerWarp = [16, 2], warpsPerCTA = [4, 1], order = [1, 0]}>\n#blocked2 = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [0, 1]}>\n#mma = #ttg.nvidia_mma<{versionMajor = 3, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 16, 16]}>\n#shared = #ttg.nvmma_shared<{swizzlingByteWidth = 32, transposed = false, elementBitWidth = 16}>\n#smem = #ttg.shared_memory\nmodule attributes {\"ttg.num-ctas\" = 1 : i32, \"ttg.num-warps\" = 4 : i32, ttg.target = \"cuda:90\", \"ttg.threads-per-warp\" = 32 : i32} {\n  tt.func public @kernel(%arg0: !tt.tensordesc<tensor<128x16xf16, #shared>>, %arg1: i32, %arg2: i32, %arg3: i64, %arg4: i64, %arg5: !tt.ptr<f16>, %arg6: i32) {\n    %cst = arith.constant dense<1.000000e+00> : tensor<16x16xf16, #ttg.dot_op<{opIdx = 1, parent = #blocked}>>\n    %c0_i32 = arith.constant 0 : i32\n    %cst_0 = arith.constant dense<0.000000e+00> : tensor<128x16xf32, #mma>\n    %0 = ttg.local_alloc %cst : (tensor<16x16xf16, #ttg.dot_op<{opIdx = 1, parent = #blocked}>>) -> !ttg.memdesc<16x16xf16, #shared, #smem>\n    %1 = scf.for %arg7 = %c0_i32 to %arg6 step %arg6 iter_args(%arg8 = %cst_0) -> (tensor<128x16xf32, #mma>)  : i32 {\n      %5 = tt.descriptor_load %arg0[%c0_i32, %arg7] : !tt.tensordesc<tensor<128x16xf16, #shared>> -> tensor<128x16xf16, #blocked1>\n      %6 = ttg.local_alloc %5 : (tensor<128x16xf16, #blocked1>) -> !ttg.memdesc<128x16xf16, #shared, #smem>\n      %7 = ttng.warp_group_dot %6, %0, %arg8 {inputPrecision = 0 : i32} : !ttg.memdesc<128x16xf16, #shared, #smem> * !ttg.memdesc<16x16xf16, #shared, #smem> -> tensor<128x16xf32, #mma>\n      scf.yield %7 : tensor<128x16xf32, #mma>\n    } {tt.warp_specialize}\n    %2 = arith.truncf %1 : tensor<128x16xf32, #mma> to tensor<128x16xf16, #mma>\n    %3 = tt.splat %arg5 : !tt.ptr<f16> -> tensor<128x16x!tt.ptr<f16>, #blocked2>\n    %4 = ttg.convert_layout %2 : tensor<128x16xf16, #mma> -> tensor<128x16xf16, #blocked2>\n    tt.store %3, %4 : tensor<128x16x!tt.ptr<f16>, #blocked2>\n    tt.return\n  }\n}\n",
 "ir_after": "#blocked = #ttg.blocked<{sizePerThread = [4, 4], threadsPerWarp = [8, 4], warpsPerCTA = [4, 1], order = [1, 0]}>\n#blocked1 = #ttg.blocked<{sizePerThread = [1, 8], threadsPerWarp = [16, 2], warpsPerCTA = [4, 1], order = [1, 0]}>\n#blocked2 = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1], order = [0, 1]}>\n#mma = #ttg.nvidia_mma<{versionMajor = 3, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 16, 16]}>\n#shared = #ttg.nvmma_shared<{swizzlingByteWidth = 32, transposed = false, elementBitWidth = 16}>\n#shared1 = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>\n#smem = #ttg.shared_memory\nmodule attributes {\"ttg.num-ctas\" = 1 : i32, \"ttg.num-warps\" = 4 : i32, ttg.target = \"cuda:90\", \"ttg.threads-per-warp\" = 32 : i32} {\n  tt.func public @kernel(%arg0: !tt.tensordesc<tensor<128x16xf16, #shared>>, %arg1: i32, %arg2: i32, %arg3: i64, %arg4: i64, %arg5: !tt.ptr<f16>, %arg6: i32) {\n    %0 = ttg.local_alloc : () -> !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>\n    %c0_i32 = arith.constant 0 : i32\n    %1 = ttg.memdesc_index %0[%c0_i32] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %1, 1 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %c1_i32 = arith.constant 1 : i32\n    %2 = ttg.memdesc_index %0[%c1_i32] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %2, 1 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %c2_i32 = arith.constant 2 : i32\n    %3 = ttg.memdesc_index %0[%c2_i32] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %3, 1 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %4 = ttg.local_alloc : () -> !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>\n    %c0_i32_0 = arith.constant 0 : i32\n    %5 = ttg.memdesc_index %4[%c0_i32_0] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %5, 1 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %c1_i32_1 = arith.constant 1 : i32\n    %6 = ttg.memdesc_index %4[%c1_i32_1] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %6, 1 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %c2_i32_2 = arith.constant 2 : i32\n    %7 = ttg.memdesc_index %4[%c2_i32_2] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %7, 1 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %8 = ttg.local_alloc : () -> !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>\n    %9 = ttg.local_alloc : () -> !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>\n    %c0_i32_3 = arith.constant 0 : i32\n    %10 = ttg.memdesc_index %8[%c0_i32_3] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %10, 1 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %11 = ttg.memdesc_index %9[%c0_i32_3] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %11, 128 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %c1_i32_4 = arith.constant 1 : i32\n    %12 = ttg.memdesc_index %8[%c1_i32_4] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %12, 1 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %13 = ttg.memdesc_index %9[%c1_i32_4] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %13, 128 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %c2_i32_5 = arith.constant 2 : i32\n    %14 = ttg.memdesc_index %8[%c2_i32_5] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %14, 1 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %15 = ttg.memdesc_index %9[%c2_i32_5] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %15, 128 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    gpu.barrier\n    %16 = ttg.local_alloc : () -> !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>\n    %17 = ttg.local_alloc : () -> !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>\n    %c0_i32_6 = arith.constant 0 : i32\n    %18 = ttg.memdesc_index %16[%c0_i32_6] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %18, 1 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %19 = ttg.memdesc_index %17[%c0_i32_6] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %19, 128 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %c1_i32_7 = arith.constant 1 : i32\n    %20 = ttg.memdesc_index %16[%c1_i32_7] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %20, 1 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %21 = ttg.memdesc_index %17[%c1_i32_7] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %21, 128 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %c2_i32_8 = arith.constant 2 : i32\n    %22 = ttg.memdesc_index %16[%c2_i32_8] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %22, 1 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %23 = ttg.memdesc_index %17[%c2_i32_8] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %23, 128 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    gpu.barrier\n    %24 = ttg.local_alloc : () -> !ttg.memdesc<3x64x16xf16, #shared, #smem, mutable>\n    %25 = ttg.local_alloc : () -> !ttg.memdesc<3x64x16xf16, #shared, #smem, mutable>\n    ttg.warp_specialize(%4, %24, %arg6, %arg5, %0, %25, %8, %9, %16, %17) attributes {requestedRegisters = array<i32: 232, 232>}\n    default {\n      %c0_i32_9 = arith.constant {async_task_id = array<i32: 0>} 0 : i32\n      %c64_i32 = arith.constant {async_task_id = array<i32: 0>} 64 : i32\n      %c0_i64 = arith.constant {async_task_id = array<i32: 0>} 0 : i64\n      %26 = scf.for %arg7 = %c0_i32_9 to %arg6 step %arg6 iter_args(%arg8 = %c0_i64) -> (i64)  : i32 {\n        %c3_i32 = arith.constant {async_task_id = array<i32: 0>} 3 : i32\n        %27 = arith.extsi %c3_i32 {async_task_id = array<i32: 0>} : i32 to i64\n        %28 = arith.divui %arg8, %27 {async_task_id = array<i32: 0>} : i64\n        %29 = arith.muli %28, %27 {async_task_id = array<i32: 0>} : i64\n        %30 = arith.subi %arg8, %29 {async_task_id = array<i32: 0>} : i64\n        %31 = arith.trunci %30 {async_task_id = array<i32: 0>} : i64 to i32\n        %c1_i64 = arith.constant {async_task_id = array<i32: 0>} 1 : i64\n        %32 = arith.andi %28, %c1_i64 {async_task_id = array<i32: 0>} : i64\n        %33 = arith.trunci %32 {async_task_id = array<i32: 0>} : i64 to i1\n        %c3_i32_10 = arith.constant {async_task_id = array<i32: 0>} 3 : i32\n        %34 = arith.extsi %c3_i32_10 {async_task_id = array<i32: 0>} : i32 to i64\n        %35 = arith.divui %arg8, %34 {async_task_id = array<i32: 0>} : i64\n        %36 = arith.muli %35, %34 {async_task_id = array<i32: 0>} : i64\n        %37 = arith.subi %arg8, %36 {async_task_id = array<i32: 0>} : i64\n        %38 = arith.trunci %37 {async_task_id = array<i32: 0>} : i64 to i32\n        %c1_i64_11 = arith.constant {async_task_id = array<i32: 0>} 1 : i64\n        %39 = arith.andi %35, %c1_i64_11 {async_task_id = array<i32: 0>} : i64\n        %40 = arith.trunci %39 {async_task_id = array<i32: 0>} : i64 to i1\n        %41 = ttg.memdesc_index %9[%38] {async_task_id = array<i32: 0>} : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        %true = arith.constant true\n        %42 = arith.xori %40, %true : i1\n        %43 = arith.extui %42 : i1 to i32\n        ttng.wait_barrier %41, %43 {async_task_id = array<i32: 0>} : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        %44 = ttg.memdesc_index %4[%38] {async_task_id = array<i32: 0>} : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        %true_12 = arith.constant {async_task_id = array<i32: 0>} true\n        ttng.barrier_expect %44, 2048 {async_task_id = array<i32: 0>}, %true_12 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        %45 = ttg.memdesc_index %24[%38] {async_task_id = array<i32: 0>} : !ttg.memdesc<3x64x16xf16, #shared, #smem, mutable> -> !ttg.memdesc<64x16xf16, #shared, #smem, mutable>\n        ttng.async_tma_copy_global_to_local %arg0[%c0_i32_9, %arg7] %45, %44, %true_12 {async_task_id = array<i32: 0>} : !tt.tensordesc<tensor<128x16xf16, #shared>>, !ttg.memdesc<1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<64x16xf16, #shared, #smem, mutable>\n        %c3_i32_13 = arith.constant {async_task_id = array<i32: 0>} 3 : i32\n        %46 = arith.extsi %c3_i32_13 {async_task_id = array<i32: 0>} : i32 to i64\n        %47 = arith.divui %arg8, %46 {async_task_id = array<i32: 0>} : i64\n        %48 = arith.muli %47, %46 {async_task_id = array<i32: 0>} : i64\n        %49 = arith.subi %arg8, %48 {async_task_id = array<i32: 0>} : i64\n        %50 = arith.trunci %49 {async_task_id = array<i32: 0>} : i64 to i32\n        %c1_i64_14 = arith.constant {async_task_id = array<i32: 0>} 1 : i64\n        %51 = arith.andi %47, %c1_i64_14 {async_task_id = array<i32: 0>} : i64\n        %52 = arith.trunci %51 {async_task_id = array<i32: 0>} : i64 to i1\n        %c3_i32_15 = arith.constant {async_task_id = array<i32: 0>} 3 : i32\n        %53 = arith.extsi %c3_i32_15 {async_task_id = array<i32: 0>} : i32 to i64\n        %54 = arith.divui %arg8, %53 {async_task_id = array<i32: 0>} : i64\n        %55 = arith.muli %54, %53 {async_task_id = array<i32: 0>} : i64\n        %56 = arith.subi %arg8, %55 {async_task_id = array<i32: 0>} : i64\n        %57 = arith.trunci %56 {async_task_id = array<i32: 0>} : i64 to i32\n        %c1_i64_16 = arith.constant {async_task_id = array<i32: 0>} 1 : i64\n        %58 = arith.andi %54, %c1_i64_16 {async_task_id = array<i32: 0>} : i64\n        %59 = arith.trunci %58 {async_task_id = array<i32: 0>} : i64 to i1\n        %60 = ttg.memdesc_index %17[%57] {async_task_id = array<i32: 0>} : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        %true_17 = arith.constant true\n        %61 = arith.xori %59, %true_17 : i1\n        %62 = arith.extui %61 : i1 to i32\n        ttng.wait_barrier %60, %62 {async_task_id = array<i32: 0>} : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        %63 = ttg.memdesc_index %0[%57] {async_task_id = array<i32: 0>} : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        %true_18 = arith.constant {async_task_id = array<i32: 0>} true\n        ttng.barrier_expect %63, 2048 {async_task_id = array<i32: 0>}, %true_18 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        %64 = ttg.memdesc_index %25[%57] {async_task_id = array<i32: 0>} : !ttg.memdesc<3x64x16xf16, #shared, #smem, mutable> -> !ttg.memdesc<64x16xf16, #shared, #smem, mutable>\n        ttng.async_tma_copy_global_to_local %arg0[%c64_i32, %arg7] %64, %63, %true_18 {async_task_id = array<i32: 0>} : !tt.tensordesc<tensor<128x16xf16, #shared>>, !ttg.memdesc<1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<64x16xf16, #shared, #smem, mutable>\n        %c1_i64_19 = arith.constant {async_task_id = array<i32: 0>} 1 : i64\n        %65 = arith.addi %arg8, %c1_i64_19 {async_task_id = array<i32: 0>} : i64\n        scf.yield {async_task_id = array<i32: 0>} %65 : i64\n      } {async_task_id = array<i32: 0>, tt.num_stages = 0 : i32}\n      ttg.warp_yield\n    }\n    partition0(%arg7: !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>, %arg8: !ttg.memdesc<3x64x16xf16, #shared, #smem, mutable>, %arg9: i32, %arg10: !tt.ptr<f16>, %arg11: !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>, %arg12: !ttg.memdesc<3x64x16xf16, #shared, #smem, mutable>, %arg13: !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>, %arg14: !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>, %arg15: !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>, %arg16: !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>) num_warps(4) {\n      %cst = arith.constant {async_task_id = array<i32: 1>} dense<0.000000e+00> : tensor<64x16xf32, #mma>\n      %cst_9 = arith.constant {async_task_id = array<i32: 1>} dense<1.000000e+00> : tensor<16x16xf16, #ttg.dot_op<{opIdx = 1, parent = #blocked}>>\n      %c0_i32_10 = arith.constant {async_task_id = array<i32: 1>} 0 : i32\n      %26 = ttg.local_alloc %cst_9 {async_task_id = array<i32: 1>} : (tensor<16x16xf16, #ttg.dot_op<{opIdx = 1, parent = #blocked}>>) -> !ttg.memdesc<16x16xf16, #shared, #smem>\n      %c0_i64 = arith.constant {async_task_id = array<i32: 1>} 0 : i64\n      %27:2 = scf.for %arg17 = %c0_i32_10 to %arg9 step %arg9 iter_args(%arg18 = %cst, %arg19 = %c0_i64) -> (tensor<64x16xf32, #mma>, i64)  : i32 {\n        %c3_i32 = arith.constant {async_task_id = array<i32: 1>} 3 : i32\n        %31 = arith.extsi %c3_i32 {async_task_id = array<i32: 1>} : i32 to i64\n        %32 = arith.divui %arg19, %31 {async_task_id = array<i32: 1>} : i64\n        %33 = arith.muli %32, %31 {async_task_id = array<i32: 1>} : i64\n        %34 = arith.subi %arg19, %33 {async_task_id = array<i32: 1>} : i64\n        %35 = arith.trunci %34 {async_task_id = array<i32: 1>} : i64 to i32\n        %c1_i64 = arith.constant {async_task_id = array<i32: 1>} 1 : i64\n        %36 = arith.andi %32, %c1_i64 {async_task_id = array<i32: 1>} : i64\n        %37 = arith.trunci %36 {async_task_id = array<i32: 1>} : i64 to i1\n        %c3_i32_11 = arith.constant {async_task_id = array<i32: 1>} 3 : i32\n        %38 = arith.extsi %c3_i32_11 {async_task_id = array<i32: 1>} : i32 to i64\n        %39 = arith.divui %arg19, %38 {async_task_id = array<i32: 1>} : i64\n        %40 = arith.muli %39, %38 {async_task_id = array<i32: 1>} : i64\n        %41 = arith.subi %arg19, %40 {async_task_id = array<i32: 1>} : i64\n        %42 = arith.trunci %41 {async_task_id = array<i32: 1>} : i64 to i32\n        %c1_i64_12 = arith.constant {async_task_id = array<i32: 1>} 1 : i64\n        %43 = arith.andi %39, %c1_i64_12 {async_task_id = array<i32: 1>} : i64\n        %44 = arith.trunci %43 {async_task_id = array<i32: 1>} : i64 to i1\n        %45 = ttg.memdesc_index %arg7[%42] {async_task_id = array<i32: 1>} : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        %46 = arith.extsi %44 {async_task_id = array<i32: 1>} : i1 to i32\n        ttng.wait_barrier %45, %46 {async_task_id = array<i32: 1>} : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        %47 = ttg.memdesc_index %arg8[%42] {async_task_id = array<i32: 1>} : !ttg.memdesc<3x64x16xf16, #shared, #smem, mutable> -> !ttg.memdesc<64x16xf16, #shared, #smem>\n        %48 = ttg.local_load %47 {async_task_id = array<i32: 1>} : !ttg.memdesc<64x16xf16, #shared, #smem> -> tensor<64x16xf16, #blocked1>\n        %49 = ttg.local_alloc %48 {async_task_id = array<i32: 1>} : (tensor<64x16xf16, #blocked1>) -> !ttg.memdesc<64x16xf16, #shared, #smem>\n        %50 = ttng.warp_group_dot %47, %26, %arg18 {async_task_id = array<i32: 1>, inputPrecision = 0 : i32} : !ttg.memdesc<64x16xf16, #shared, #smem> * !ttg.memdesc<16x16xf16, #shared, #smem> -> tensor<64x16xf32, #mma>\n        %51 = ttg.memdesc_index %arg14[%42] {async_task_id = array<i32: 1>} : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        ttng.arrive_barrier %51, 128 {async_task_id = array<i32: 1>} : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        %c1_i64_13 = arith.constant {async_task_id = array<i32: 1>} 1 : i64\n        %52 = arith.addi %arg19, %c1_i64_13 {async_task_id = array<i32: 1>} : i64\n        scf.yield {async_task_id = array<i32: 1>} %50, %52 : tensor<64x16xf32, #mma>, i64\n      } {async_task_id = array<i32: 1>, tt.num_stages = 0 : i32}\n      %28 = arith.truncf %27#0 {async_task_id = array<i32: 1>} : tensor<64x16xf32, #mma> to tensor<64x16xf16, #mma>\n      %29 = tt.splat %arg10 {async_task_id = array<i32: 1>} : !tt.ptr<f16> -> tensor<64x16x!tt.ptr<f16>, #blocked2>\n      %30 = ttg.convert_layout %28 {async_task_id = array<i32: 1>} : tensor<64x16xf16, #mma> -> tensor<64x16xf16, #blocked2>\n      tt.store %29, %30 {async_task_id = array<i32: 1>} : tensor<64x16x!tt.ptr<f16>, #blocked2>\n      ttg.warp_return\n    }\n    partition1(%arg7: !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>, %arg8: !ttg.memdesc<3x64x16xf16, #shared, #smem, mutable>, %arg9: i32, %arg10: !tt.ptr<f16>, %arg11: !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>, %arg12: !ttg.memdesc<3x64x16xf16, #shared, #smem, mutable>, %arg13: !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>, %arg14: !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>, %arg15: !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>, %arg16: !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>) num_warps(4) {\n      %cst = arith.constant {async_task_id = array<i32: 2>} dense<0.000000e+00> : tensor<64x16xf32, #mma>\n      %cst_9 = arith.constant {async_task_id = array<i32: 2>} dense<1.000000e+00> : tensor<16x16xf16, #ttg.dot_op<{opIdx = 1, parent = #blocked}>>\n      %c0_i32_10 = arith.constant {async_task_id = array<i32: 2>} 0 : i32\n      %26 = ttg.local_alloc %cst_9 {async_task_id = array<i32: 2>} : (tensor<16x16xf16, #ttg.dot_op<{opIdx = 1, parent = #blocked}>>) -> !ttg.memdesc<16x16xf16, #shared, #smem>\n      %c0_i64 = arith.constant {async_task_id = array<i32: 2>} 0 : i64\n      %27:2 = scf.for %arg17 = %c0_i32_10 to %arg9 step %arg9 iter_args(%arg18 = %cst, %arg19 = %c0_i64) -> (tensor<64x16xf32, #mma>, i64)  : i32 {\n        %c3_i32 = arith.constant {async_task_id = array<i32: 2>} 3 : i32\n        %31 = arith.extsi %c3_i32 {async_task_id = array<i32: 2>} : i32 to i64\n        %32 = arith.divui %arg19, %31 {async_task_id = array<i32: 2>} : i64\n        %33 = arith.muli %32, %31 {async_task_id = array<i32: 2>} : i64\n        %34 = arith.subi %arg19, %33 {async_task_id = array<i32: 2>} : i64\n        %35 = arith.trunci %34 {async_task_id = array<i32: 2>} : i64 to i32\n        %c1_i64 = arith.constant {async_task_id = array<i32: 2>} 1 : i64\n        %36 = arith.andi %32, %c1_i64 {async_task_id = array<i32: 2>} : i64\n        %37 = arith.trunci %36 {async_task_id = array<i32: 2>} : i64 to i1\n        %c3_i32_11 = arith.constant {async_task_id = array<i32: 2>} 3 : i32\n        %38 = arith.extsi %c3_i32_11 {async_task_id = array<i32: 2>} : i32 to i64\n        %39 = arith.divui %arg19, %38 {async_task_id = array<i32: 2>} : i64\n        %40 = arith.muli %39, %38 {async_task_id = array<i32: 2>} : i64\n        %41 = arith.subi %arg19, %40 {async_task_id = array<i32: 2>} : i64\n        %42 = arith.trunci %41 {async_task_id = array<i32: 2>} : i64 to i32\n        %c1_i64_12 = arith.constant {async_task_id = array<i32: 2>} 1 : i64\n        %43 = arith.andi %39, %c1_i64_12 {async_task_id = array<i32: 2>} : i64\n        %44 = arith.trunci %43 {async_task_id = array<i32: 2>} : i64 to i1\n        %45 = ttg.memdesc_index %arg11[%42] {async_task_id = array<i32: 2>} : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        %46 = arith.extsi %44 {async_task_id = array<i32: 2>} : i1 to i32\n        ttng.wait_barrier %45, %46 {async_task_id = array<i32: 2>} : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        %47 = ttg.memdesc_index %arg12[%42] {async_task_id = array<i32: 2>} : !ttg.memdesc<3x64x16xf16, #shared, #smem, mutable> -> !ttg.memdesc<64x16xf16, #shared, #smem>\n        %48 = ttg.local_load %47 {async_task_id = array<i32: 2>} : !ttg.memdesc<64x16xf16, #shared, #smem> -> tensor<64x16xf16, #blocked1>\n        %49 = ttg.local_alloc %48 {async_task_id = array<i32: 2>} : (tensor<64x16xf16, #blocked1>) -> !ttg.memdesc<64x16xf16, #shared, #smem>\n        %50 = ttng.warp_group_dot %47, %26, %arg18 {async_task_id = array<i32: 2>, inputPrecision = 0 : i32} : !ttg.memdesc<64x16xf16, #shared, #smem> * !ttg.memdesc<16x16xf16, #shared, #smem> -> tensor<64x16xf32, #mma>\n        %51 = ttg.memdesc_index %arg16[%42] {async_task_id = array<i32: 2>} : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        ttng.arrive_barrier %51, 128 {async_task_id = array<i32: 2>} : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        %c1_i64_13 = arith.constant {async_task_id = array<i32: 2>} 1 : i64\n        %52 = arith.addi %arg19, %c1_i64_13 {async_task_id = array<i32: 2>} : i64\n        scf.yield {async_task_id = array<i32: 2>} %50, %52 : tensor<64x16xf32, #mma>, i64\n      } {async_task_id = array<i32: 2>, tt.num_stages = 0 : i32}\n      %28 = arith.truncf %27#0 {async_task_id = array<i32: 2>} : tensor<64x16xf32, #mma> to tensor<64x16xf16, #mma>\n      %29 = tt.splat %arg10 {async_task_id = array<i32: 2>} : !tt.ptr<f16> -> tensor<64x16x!tt.ptr<f16>, #blocked2>\n      %30 = ttg.convert_layout %28 {async_task_id = array<i32: 2>} : tensor<64x16xf16, #mma> -> tensor<64x16xf16, #blocked2>\n      tt.store %29, %30 {async_task_id = array<i32: 2>} : tensor<64x16x!tt.ptr<f16>, #blocked2>\n      ttg.warp_return\n    } : (!ttg.memdesc<3x1xi64, #shared1, #smem, mutable>, !ttg.memdesc<3x64x16xf16, #shared, #smem, mutable>, i32, !tt.ptr<f16>, !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>, !ttg.memdesc<3x64x16xf16, #shared, #smem, mutable>, !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>, !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>, !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>, !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>) -> ()\n    tt.return\n  }\n}\n",
 "ptx": ""
}
""")

VENDOR, ARCH = CASE["target"].split(":")
LANES = 64 if ARCH.startswith("gfx9") else 32
TARGET = backends.GPUTarget(VENDOR, int(ARCH) if VENDOR == "cuda" else ARCH, LANES)
FOLDER = tempfile.TemporaryDirectory()


def run_stages(last: str | None = None) -> str:
    """Compiles the kernel up to and with a stage. `triton.compile` would skip the first."""
    print(f"Triton {triton.__version__}, for {CASE['target']}", flush=True)
    backend = make_backend(TARGET)
    context = ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    path = Path(FOLDER.name, "kernel.mlir")
    path.write_text(KERNEL)
    try:
        module = ir.parse_mlir_module(str(path), context)
    except RuntimeError:
        print("This Triton cannot read the kernel. `tilecheck replay` rewrites it for any release.")
        raise SystemExit(2) from None
    module.context = context
    if warps := module.get_int_attr("ttg.num-warps"):
        CASE["options"].update(num_warps=warps, num_ctas=module.get_int_attr("ttg.num-ctas") or 1)
        passes.ttir.add_convert_to_ttgpuir = lambda *_: None
    options = backend.parse_options(dict(CASE["options"]))

    stages: dict[str, Any] = {}
    has_language = "language" in inspect.signature(backend.add_stages).parameters
    backend.add_stages(stages, options, *([backends.Language.TRITON] if has_language else []))
    names = list(stages)
    metadata = dict(options.__dict__, target=TARGET)
    for name in names[names.index(CASE["first_stage"]) : names.index(last or names[-1]) + 1]:
        module = stages[name](module, metadata)
    return str(module)


import difflib
import importlib.util
import os
import re
import sys



LOCATION = re.compile(r"^#loc.*\n| loc\((?:[^()]|\([^()]*\))*\)", re.MULTILINE)


def has_gpu() -> bool:
    if not importlib.util.find_spec("torch"):
        return False
    import torch

    if not torch.cuda.is_available():
        return False
    return bool(triton.runtime.driver.active.get_current_target() == TARGET)


def is_wrong_on_gpu() -> bool:
    import torch

    path = Path(FOLDER.name, "kernel.ttgir")
    path.write_text(run_stages("ttgir"))
    kernel = triton.compile(str(path), target=TARGET, options=dict(CASE["options"]))
    buffers = {
        name: torch.tensor(list(bytes.fromhex(digits)), dtype=torch.uint8).cuda()
        for name, digits in CASE["buffers"].items()
    }
    arguments = [buffers[a[0]][a[1] :] if isinstance(a, list) else a for a in CASE["arguments"]]
    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.uint8, device="cuda"))
    kernel[tuple(CASE["grid"])](*arguments)
    torch.cuda.synchronize()

    is_wrong = False
    for element in CASE["elements"]:
        dtype = getattr(torch, element["dtype"])
        value = buffers[element["buffer"]][element["byte"] :][: dtype.itemsize].cpu().view(dtype)
        actual = value.double().item() if dtype.is_floating_point else value.item()
        # The ends are spelt with the digits that f32 needs.
        exact = torch.float64 if dtype == torch.float64 else torch.float32
        ends = [
            torch.tensor(float(end), dtype=exact).item() if dtype.is_floating_point else int(end)
            for end in element["legal"]
        ]
        is_nan = str(actual) == "nan"
        is_legal = element["nan_is_legal"] if is_nan else ends and ends[0] <= actual <= ends[1]
        print(f"{element['buffer']}[{element['index']}] is {actual}; legal: {ends or 'nan'}")
        is_wrong |= not is_legal
    return is_wrong


def makes_wrong_ir() -> bool:
    """Whether the guilty pass still makes the IR that was found wrong. A GPU can hide that."""
    log = Path(FOLDER.name, "dump.log")
    os.environ.update(MLIR_ENABLE_DUMP="1", MLIR_DUMP_PATH=str(log))
    # Some passes print dumps of their own.
    with Path(os.devnull).open("w") as nowhere:
        errors = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            run_stages("llir")
        finally:
            os.dup2(errors, 2)
    if CASE["ir_after"].strip() not in LOCATION.sub("", log.read_text()):
        return False
    before, after = CASE["ir_before"].splitlines(), CASE["ir_after"].splitlines()
    print(*difflib.unified_diff(before, after, "before", "after", lineterm=""), sep="\n")
    print(CASE["message"])
    return True


def instructions_of(ptx: str) -> list[str]:
    """Without comments and line information, which name the files that it was compiled from."""
    code = re.sub(
        r"//.*|^\s*\.(loc|file)\s.*", "", ptx.partition(".section")[0], flags=re.MULTILINE
    )
    return code.split()


def makes_wrong_ptx() -> bool:
    """Whether Triton still makes the PTX that was emulated."""
    if instructions_of(run_stages("ptx")) != instructions_of(CASE["ptx"]):
        return False
    print(CASE["message"])
    return True


launches = CASE["can_launch"] and has_gpu()
if launches and is_wrong_on_gpu():
    sys.exit("The bug shows on this GPU.")
if CASE["ir_after"] and makes_wrong_ir():
    sys.exit("The bug shows in the IR.")
if CASE["ptx"] and makes_wrong_ptx():
    sys.exit("The bug shows in the PTX: it is the one that tilecheck's emulator found wrong.")
if launches:
    sys.exit(0)
if CASE["ptx"]:
    print("The PTX has changed, so only `tilecheck diff . --against emulator` can tell.")
else:
    print("The IR does not show the bug, so only a launch can tell. That needs PyTorch and a GPU.")
print("Where it was found:", CASE["message"])
sys.exit(2)
