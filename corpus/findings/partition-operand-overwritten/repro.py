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
  tt.func public @kernel(%arg0: !tt.ptr<f16>, %arg1: !tt.ptr<f32>, %arg2: f16, %arg3: i64, %arg4: i32, %arg5: i64, %arg6: i32) {
    %cst = arith.constant dense<0.000000e+00> : tensor<64x16xf32>
    %0 = tt.make_tensor_descriptor %arg0, [%arg4, %arg6], [%arg3, %arg5] : <f16>, <64x16xf16>
    %1 = scf.for %arg7 = %arg4 to %arg6 step %arg4 iter_args(%arg8 = %cst) -> (tensor<64x16xf32>)  : i32 {
      %2 = tt.descriptor_load %0[%arg4, %arg4] : !tt.tensordesc<64x16xf16> -> tensor<64x16xf16>
      %3 = tt.splat %arg2 : f16 -> tensor<16x16xf16>
      %4 = tt.splat %arg1 : !tt.ptr<f32> -> tensor<64x16x!tt.ptr<f32>>
      tt.store %4, %arg8 : tensor<64x16x!tt.ptr<f32>>
      %5 = tt.dot %2, %3, %arg8 : tensor<64x16xf16> * tensor<16x16xf16> -> tensor<64x16xf32>
      scf.yield %5 : tensor<64x16xf32>
    } {tt.warp_specialize}
    tt.return
  }
}
"""
CASE = json.loads(r"""
{
 "target": "cuda:100",
 "options": {},
 "first_stage": "ttir",
 "can_launch": false,
 "message": "after the pass tritongpu-automatic-warp-specialization: the kernel becomes undefined: <after tritongpu-automatic-warp-specialization>:52:9: tt.store depends, in its value for arg1[0], on what the ttng.tc_gen5_mma at <after tritongpu-automatic-warp-specialization>:92:15 in partition0 reads, which the ttg.local_alloc at <after tritongpu-automatic-warp-specialization>:75:15 in partition0 may already have overwritten: no wait for the read comes between, in program (0, 0, 0), the default partition, lane [0, 0]",
 "grid": [1,1,1],
 "arguments": [["arg0",0], ["arg1",0], 0, 0, 8, 1, 32],
 "elements": [],
 "buffers": {"arg0":"0000","arg1":"00000000"},
 "ir_before": "#blocked = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [2, 16], warpsPerCTA = [4, 1], order = [1, 0]}>\n#blocked1 = #ttg.blocked<{sizePerThread = [2, 2], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>\n#blocked2 = #ttg.blocked<{sizePerThread = [1, 8], threadsPerWarp = [16, 2], warpsPerCTA = [4, 1], order = [1, 0]}>\n#linear = #ttg.linear<{register = [[0, 1], [0, 2], [0, 4]], lane = [[1, 0], [2, 0], [4, 0], [8, 0], [0, 8]], warp = [[16, 0], [32, 0]], block = []}>\n#shared = #ttg.nvmma_shared<{swizzlingByteWidth = 32, transposed = false, elementBitWidth = 16}>\n#smem = #ttg.shared_memory\n#tmem = #ttng.tensor_memory_encoding<blockM = 64, blockN = 16, colStride = 1>\nmodule attributes {\"ttg.num-ctas\" = 1 : i32, \"ttg.num-warps\" = 4 : i32, ttg.target = \"cuda:100\", \"ttg.threads-per-warp\" = 32 : i32, \"ttng.two-ctas\" = false} {\n  tt.func public @kernel(%arg0: !tt.ptr<f16>, %arg1: !tt.ptr<f32>, %arg2: f16, %arg3: i64, %arg4: i32, %arg5: i64, %arg6: i32) {\n    %false = arith.constant false\n    %true = arith.constant true\n    %cst = arith.constant dense<0.000000e+00> : tensor<64x16xf32, #linear>\n    %0 = tt.make_tensor_descriptor %arg0, [%arg4, %arg6], [%arg3, %arg5] : <f16>, <64x16xf16, #shared>\n    %1 = tt.splat %arg1 : !tt.ptr<f32> -> tensor<64x16x!tt.ptr<f32>, #blocked>\n    %2 = tt.splat %arg2 : f16 -> tensor<16x16xf16, #ttg.dot_op<{opIdx = 1, parent = #blocked1}>>\n    %result, %token = ttng.tmem_alloc : () -> (!ttg.memdesc<64x16xf32, #tmem, #ttng.tensor_memory, mutable>, !ttg.async.token)\n    %3 = ttng.tmem_store %cst, %result[%token], %true : tensor<64x16xf32, #linear> -> !ttg.memdesc<64x16xf32, #tmem, #ttng.tensor_memory, mutable>\n    %4:2 = scf.for %arg7 = %arg4 to %arg6 step %arg4 iter_args(%arg8 = %false, %arg9 = %3) -> (i1, !ttg.async.token)  : i32 {\n      %5 = tt.descriptor_load %0[%arg4, %arg4] {loop.cluster = 2 : i32, loop.stage = 0 : i32} : !tt.tensordesc<64x16xf16, #shared> -> tensor<64x16xf16, #blocked2>\n      %6 = ttg.local_alloc %5 {loop.cluster = 0 : i32, loop.stage = 2 : i32} : (tensor<64x16xf16, #blocked2>) -> !ttg.memdesc<64x16xf16, #shared, #smem>\n      %result_0, %token_1 = ttng.tmem_load %result[%arg9] {loop.cluster = 0 : i32, loop.stage = 2 : i32} : !ttg.memdesc<64x16xf32, #tmem, #ttng.tensor_memory, mutable> -> tensor<64x16xf32, #linear>\n      %7 = ttg.convert_layout %result_0 {loop.cluster = 0 : i32, loop.stage = 2 : i32} : tensor<64x16xf32, #linear> -> tensor<64x16xf32, #blocked>\n      tt.store %1, %7 {loop.cluster = 0 : i32, loop.stage = 2 : i32} : tensor<64x16x!tt.ptr<f32>, #blocked>\n      %8 = ttg.local_alloc %2 {loop.cluster = 0 : i32, loop.stage = 2 : i32} : (tensor<16x16xf16, #ttg.dot_op<{opIdx = 1, parent = #blocked1}>>) -> !ttg.memdesc<16x16xf16, #shared, #smem>\n      %9 = ttng.tc_gen5_mma %6, %8, %result[%token_1], %arg8, %true {loop.cluster = 0 : i32, loop.stage = 2 : i32, tt.self_latency = 0 : i32} : !ttg.memdesc<64x16xf16, #shared, #smem>, !ttg.memdesc<16x16xf16, #shared, #smem>, !ttg.memdesc<64x16xf32, #tmem, #ttng.tensor_memory, mutable>\n      scf.yield %true, %9 : i1, !ttg.async.token\n    } {tt.scheduled_max_stage = 2 : i32, tt.warp_specialize}\n    tt.return\n  }\n}\n",
 "ir_after": "#blocked = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [2, 16], warpsPerCTA = [4, 1], order = [1, 0]}>\n#blocked1 = #ttg.blocked<{sizePerThread = [2, 2], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>\n#linear = #ttg.linear<{register = [[0, 1], [0, 2], [0, 4]], lane = [[1, 0], [2, 0], [4, 0], [8, 0], [0, 8]], warp = [[16, 0], [32, 0]], block = []}>\n#shared = #ttg.nvmma_shared<{swizzlingByteWidth = 32, transposed = false, elementBitWidth = 16}>\n#shared1 = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>\n#smem = #ttg.shared_memory\n#tmem = #ttng.tensor_memory_encoding<blockM = 64, blockN = 16, colStride = 1>\nmodule attributes {\"ttg.num-ctas\" = 1 : i32, \"ttg.num-warps\" = 4 : i32, ttg.target = \"cuda:100\", \"ttg.threads-per-warp\" = 32 : i32, \"ttng.two-ctas\" = false} {\n  tt.func public @kernel(%arg0: !tt.ptr<f16>, %arg1: !tt.ptr<f32>, %arg2: f16, %arg3: i64, %arg4: i32, %arg5: i64, %arg6: i32) {\n    %c2_i32 = arith.constant 2 : i32\n    %c1_i32 = arith.constant 1 : i32\n    %c0_i32 = arith.constant 0 : i32\n    %0 = ub.poison : !ttg.async.token\n    %cst = arith.constant dense<0.000000e+00> : tensor<64x16xf32, #linear>\n    %true = arith.constant true\n    %1 = tt.make_tensor_descriptor %arg0, [%arg4, %arg6], [%arg3, %arg5] : <f16>, <64x16xf16, #shared>\n    %2 = tt.splat %arg1 : !tt.ptr<f32> -> tensor<64x16x!tt.ptr<f32>, #blocked>\n    %result = ttng.tmem_alloc : () -> !ttg.memdesc<1x64x16xf32, #tmem, #ttng.tensor_memory, mutable>\n    %3 = ttg.local_alloc : () -> !ttg.memdesc<1x1xi64, #shared1, #smem, mutable>\n    %4 = ttg.memdesc_index %3[%c0_i32] : !ttg.memdesc<1x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %4, 1 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %5 = ttg.local_alloc : () -> !ttg.memdesc<1x1xi64, #shared1, #smem, mutable>\n    %6 = ttg.memdesc_index %5[%c0_i32] : !ttg.memdesc<1x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %6, 1 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %7 = ttg.memdesc_index %3[%c0_i32] : !ttg.memdesc<1x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.wait_barrier %7, %c1_i32 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %8 = ttg.memdesc_index %result[%c0_i32] : !ttg.memdesc<1x64x16xf32, #tmem, #ttng.tensor_memory, mutable> -> !ttg.memdesc<64x16xf32, #tmem, #ttng.tensor_memory, mutable>\n    %9 = ttng.tmem_store %cst, %8[], %true : tensor<64x16xf32, #linear> -> !ttg.memdesc<64x16xf32, #tmem, #ttng.tensor_memory, mutable>\n    %10 = ttg.local_alloc : () -> !ttg.memdesc<3x64x16xf16, #shared, #smem, mutable>\n    %11 = ttg.local_alloc : () -> !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>\n    %12 = ttg.memdesc_index %11[%c0_i32] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %12, 1 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %13 = ttg.memdesc_index %11[%c1_i32] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %13, 1 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %14 = ttg.memdesc_index %11[%c2_i32] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %14, 1 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %15 = ttg.local_alloc : () -> !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>\n    %16 = ttg.memdesc_index %15[%c0_i32] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %16, 1 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %17 = ttg.memdesc_index %15[%c1_i32] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %17, 1 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %18 = ttg.memdesc_index %15[%c2_i32] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.init_barrier %18, 1 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %19:3 = ttg.warp_specialize(%15, %10, %5, %result, %3, %11, %arg4, %arg6, %1, %arg2)\n    default {\n      %28:3 = scf.for %arg7 = %arg4 to %arg6 step %arg4 iter_args(%arg8 = %0, %arg9 = %c0_i32, %arg10 = %c1_i32) -> (!ttg.async.token, i32, i32)  : i32 {\n        %30 = ttg.memdesc_index %result[%arg9] {loop.cluster = 0 : i32, loop.stage = 0 : i32} : !ttg.memdesc<1x64x16xf32, #tmem, #ttng.tensor_memory, mutable> -> !ttg.memdesc<64x16xf32, #tmem, #ttng.tensor_memory, mutable>\n        %result_0, %token = ttng.tmem_load %30[] {loop.cluster = 0 : i32, loop.stage = 0 : i32} : !ttg.memdesc<64x16xf32, #tmem, #ttng.tensor_memory, mutable> -> tensor<64x16xf32, #linear>\n        %31 = ttg.memdesc_index %5[%arg9] {loop.cluster = 0 : i32, loop.stage = 0 : i32} : !ttg.memdesc<1x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        ttng.arrive_barrier %31, 1 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        %32 = ttg.convert_layout %result_0 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : tensor<64x16xf32, #linear> -> tensor<64x16xf32, #blocked>\n        tt.store %2, %32 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : tensor<64x16x!tt.ptr<f32>, #blocked>\n        %33 = arith.addi %arg9, %c1_i32 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : i32\n        %34 = arith.cmpi eq, %33, %c1_i32 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : i32\n        %35 = arith.select %34, %c0_i32, %33 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : i32\n        %36 = arith.xori %arg10, %c1_i32 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : i32\n        %37 = arith.select %34, %36, %arg10 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : i32\n        %38 = ttg.memdesc_index %3[%35] {loop.cluster = 0 : i32, loop.stage = 0 : i32} : !ttg.memdesc<1x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        ttng.wait_barrier %38, %37 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        scf.yield %0, %35, %37 : !ttg.async.token, i32, i32\n      } {tt.scheduled_max_stage = 2 : i32, tt.warp_specialize}\n      %29 = ttg.memdesc_index %5[%28#1] : !ttg.memdesc<1x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n      ttng.arrive_barrier %29, 1 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n      ttg.warp_yield %28#0, %28#1, %28#2 : !ttg.async.token, i32, i32\n    }\n    partition0(%arg7: !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>, %arg8: !ttg.memdesc<3x64x16xf16, #shared, #smem, mutable>, %arg9: !ttg.memdesc<1x1xi64, #shared1, #smem, mutable>, %arg10: !ttg.memdesc<1x64x16xf32, #tmem, #ttng.tensor_memory, mutable>, %arg11: !ttg.memdesc<1x1xi64, #shared1, #smem, mutable>, %arg12: !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>, %arg13: i32, %arg14: i32, %arg15: !tt.tensordesc<64x16xf16, #shared>, %arg16: f16) num_warps(4) {\n      %c3_i32 = arith.constant {loop.cluster = 0 : i32, loop.stage = 2 : i32} 3 : i32\n      %c2_i32_0 = arith.constant 2 : i32\n      %c1_i32_1 = arith.constant 1 : i32\n      %c0_i32_2 = arith.constant 0 : i32\n      %true_3 = arith.constant true\n      %false = arith.constant false\n      %28 = tt.splat %arg16 : f16 -> tensor<16x16xf16, #ttg.dot_op<{opIdx = 1, parent = #blocked1}>>\n      %29:5 = scf.for %arg17 = %arg13 to %arg14 step %arg13 iter_args(%arg18 = %false, %arg19 = %c0_i32_2, %arg20 = %c1_i32_1, %arg21 = %c2_i32_0, %arg22 = %c1_i32_1) -> (i1, i32, i32, i32, i32)  : i32 {\n        %37 = ttg.local_alloc %28 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : (tensor<16x16xf16, #ttg.dot_op<{opIdx = 1, parent = #blocked1}>>) -> !ttg.memdesc<16x16xf16, #shared, #smem>\n        %38 = arith.addi %arg21, %c1_i32_1 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : i32\n        %39 = arith.cmpi eq, %38, %c3_i32 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : i32\n        %40 = arith.select %39, %c0_i32_2, %38 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : i32\n        %41 = arith.xori %arg22, %c1_i32_1 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : i32\n        %42 = arith.select %39, %41, %arg22 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : i32\n        %43 = ttg.memdesc_index %arg7[%40] {loop.cluster = 0 : i32, loop.stage = 0 : i32} : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        ttng.wait_barrier %43, %42 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        %44 = ttg.memdesc_index %arg8[%40] {loop.cluster = 0 : i32, loop.stage = 0 : i32} : !ttg.memdesc<3x64x16xf16, #shared, #smem, mutable> -> !ttg.memdesc<64x16xf16, #shared, #smem, mutable>\n        %45 = arith.addi %arg19, %c1_i32_1 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : i32\n        %46 = arith.cmpi eq, %45, %c1_i32_1 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : i32\n        %47 = arith.select %46, %c0_i32_2, %45 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : i32\n        %48 = arith.xori %arg20, %c1_i32_1 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : i32\n        %49 = arith.select %46, %48, %arg20 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : i32\n        %50 = ttg.memdesc_index %arg9[%47] {loop.cluster = 0 : i32, loop.stage = 0 : i32} : !ttg.memdesc<1x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        ttng.wait_barrier %50, %49 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        %51 = ttg.memdesc_index %arg10[%47] {loop.cluster = 0 : i32, loop.stage = 0 : i32} : !ttg.memdesc<1x64x16xf32, #tmem, #ttng.tensor_memory, mutable> -> !ttg.memdesc<64x16xf32, #tmem, #ttng.tensor_memory, mutable>\n        %52 = ttng.tc_gen5_mma %44, %37, %51[], %arg18, %true_3 {is_async, loop.cluster = 0 : i32, loop.stage = 0 : i32, tt.self_latency = 0 : i32} : !ttg.memdesc<64x16xf16, #shared, #smem, mutable>, !ttg.memdesc<16x16xf16, #shared, #smem>, !ttg.memdesc<64x16xf32, #tmem, #ttng.tensor_memory, mutable>\n        %53 = ttg.memdesc_index %arg11[%47] {loop.cluster = 0 : i32, loop.stage = 0 : i32} : !ttg.memdesc<1x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        ttng.tc_gen5_commit %53 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        %54 = ttg.memdesc_index %arg12[%40] {loop.cluster = 0 : i32, loop.stage = 0 : i32} : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        ttng.tc_gen5_commit %54 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        scf.yield %true_3, %47, %49, %40, %42 : i1, i32, i32, i32, i32\n      } {tt.scheduled_max_stage = 2 : i32, tt.warp_specialize}\n      %30 = arith.addi %29#1, %c1_i32_1 : i32\n      %31 = arith.cmpi eq, %30, %c1_i32_1 : i32\n      %32 = arith.select %31, %c0_i32_2, %30 : i32\n      %33 = arith.xori %29#2, %c1_i32_1 : i32\n      %34 = arith.select %31, %33, %29#2 : i32\n      %35 = ttg.memdesc_index %arg9[%32] : !ttg.memdesc<1x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n      ttng.wait_barrier %35, %34 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n      %36 = ttg.memdesc_index %arg11[%32] : !ttg.memdesc<1x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n      ttng.tc_gen5_commit %36 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n      ttg.warp_return\n    }\n    partition1(%arg7: !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>, %arg8: !ttg.memdesc<3x64x16xf16, #shared, #smem, mutable>, %arg9: !ttg.memdesc<1x1xi64, #shared1, #smem, mutable>, %arg10: !ttg.memdesc<1x64x16xf32, #tmem, #ttng.tensor_memory, mutable>, %arg11: !ttg.memdesc<1x1xi64, #shared1, #smem, mutable>, %arg12: !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>, %arg13: i32, %arg14: i32, %arg15: !tt.tensordesc<64x16xf16, #shared>, %arg16: f16) num_warps(4) {\n      %c3_i32 = arith.constant {loop.cluster = 0 : i32, loop.stage = 2 : i32} 3 : i32\n      %c2_i32_0 = arith.constant 2 : i32\n      %c1_i32_1 = arith.constant 1 : i32\n      %c0_i32_2 = arith.constant 0 : i32\n      %true_3 = arith.constant true\n      %28:2 = scf.for %arg17 = %arg13 to %arg14 step %arg13 iter_args(%arg18 = %c2_i32_0, %arg19 = %c0_i32_2) -> (i32, i32)  : i32 {\n        %29 = arith.addi %arg18, %c1_i32_1 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : i32\n        %30 = arith.cmpi eq, %29, %c3_i32 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : i32\n        %31 = arith.select %30, %c0_i32_2, %29 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : i32\n        %32 = arith.xori %arg19, %c1_i32_1 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : i32\n        %33 = arith.select %30, %32, %arg19 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : i32\n        %34 = ttg.memdesc_index %arg12[%31] {loop.cluster = 0 : i32, loop.stage = 0 : i32} : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        ttng.wait_barrier %34, %33 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        %35 = ttg.memdesc_index %arg8[%31] {loop.cluster = 0 : i32, loop.stage = 0 : i32} : !ttg.memdesc<3x64x16xf16, #shared, #smem, mutable> -> !ttg.memdesc<64x16xf16, #shared, #smem, mutable>\n        %36 = ttg.memdesc_index %arg7[%31] {loop.cluster = 0 : i32, loop.stage = 0 : i32} : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        ttng.barrier_expect %36, 2048 {loop.cluster = 0 : i32, loop.stage = 0 : i32}, %true_3 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n        ttng.async_tma_copy_global_to_local %arg15[%arg13, %arg13] %35, %36, %true_3 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : !tt.tensordesc<64x16xf16, #shared>, !ttg.memdesc<1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<64x16xf16, #shared, #smem, mutable>\n        scf.yield %31, %33 : i32, i32\n      } {tt.scheduled_max_stage = 2 : i32, tt.warp_specialize}\n      ttg.warp_return\n    } : (!ttg.memdesc<3x1xi64, #shared1, #smem, mutable>, !ttg.memdesc<3x64x16xf16, #shared, #smem, mutable>, !ttg.memdesc<1x1xi64, #shared1, #smem, mutable>, !ttg.memdesc<1x64x16xf32, #tmem, #ttng.tensor_memory, mutable>, !ttg.memdesc<1x1xi64, #shared1, #smem, mutable>, !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>, i32, i32, !tt.tensordesc<64x16xf16, #shared>, f16) -> (!ttg.async.token, i32, i32)\n    %20 = ttg.memdesc_index %11[%c0_i32] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.inval_barrier %20 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %21 = ttg.memdesc_index %11[%c1_i32] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.inval_barrier %21 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %22 = ttg.memdesc_index %11[%c2_i32] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.inval_barrier %22 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttg.local_dealloc %11 : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>\n    %23 = ttg.memdesc_index %15[%c0_i32] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.inval_barrier %23 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %24 = ttg.memdesc_index %15[%c1_i32] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.inval_barrier %24 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    %25 = ttg.memdesc_index %15[%c2_i32] : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.inval_barrier %25 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttg.local_dealloc %15 : !ttg.memdesc<3x1xi64, #shared1, #smem, mutable>\n    %26 = ttg.memdesc_index %3[%c0_i32] : !ttg.memdesc<1x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.inval_barrier %26 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttg.local_dealloc %3 : !ttg.memdesc<1x1xi64, #shared1, #smem, mutable>\n    %27 = ttg.memdesc_index %5[%c0_i32] : !ttg.memdesc<1x1xi64, #shared1, #smem, mutable> -> !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttng.inval_barrier %27 : !ttg.memdesc<1xi64, #shared1, #smem, mutable>\n    ttg.local_dealloc %5 : !ttg.memdesc<1x1xi64, #shared1, #smem, mutable>\n    tt.return\n  }\n}\n",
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
