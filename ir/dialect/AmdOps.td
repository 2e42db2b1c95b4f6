// The `amdg` dialect, and the ops of `rocdl` and `llvm` that AMD's scheduling passes add.

include "GpuBase.td"

class AMDGOp<string name, list<Trait> traits = []> : GpuOp<AMDG, name, traits>;

//===--- Buffer ops: a scalar base, and offsets in elements ----------------------------------===//

def Offsets : TileOf<[I32], "i32">;

// The types of all operands follow from that of `data`.
class BufferOp<string name, string data, string syntax, list<Trait> traits>
    : AMDGOp<name, traits # [Follows<"offsets", data, "offsetsFor">]> {
  let assemblyFormat = syntax # " (`stride` `=` $stride^)? attr-dict `:` " #
                       "custom<BaseAndData>(type($base), type($" # data # "))";
  let hasVerifier = 1;
}

class SameType<string to, string from> : Follows<to, from, "::mlir::Type">;

defvar located = (ins Address:$base, Offsets:$offsets);
class BaseAndOffsets : Syntax<"$base `[` $offsets `]`">;
class CacheModifier : Syntax<" oilist(`cacheModifier` `=` $cache) ">;

def AMDG_BufferLoadOp : BufferOp<"buffer_load", "result",
    BaseAndOffsets<>.text # " (`,` $mask^)? (`,` $other^)?" # CacheModifier<>.text,
    [Segments<[0, 1]>, MaskFor<"result">, SameType<"other", "result">]> {
  let arguments = !con(located, (ins Optional<I32>:$stride, Optional<Bools>:$mask,
                                     Optional<Tile>:$other), cacheHint, vectorWidth);
  let results = (outs Tile:$result);
}

def AMDG_BufferStoreOp : BufferOp<"buffer_store", "value",
    "$value `,` " # BaseAndOffsets<>.text # " (`,` $mask^)?" # CacheModifier<>.text,
    [Segments<[0, 1, 2]>, MaskFor<"value">]> {
  let arguments = !con((ins Tile:$value), located, (ins Optional<I32>:$stride, Optional<Bools>:$mask),
                       cacheHint, vectorWidth);
}

def AMDG_BufferAtomicRMWOp : BufferOp<"buffer_atomic_rmw", "result",
    "$atomic_rmw_op `,` $sem `,` $scope `,` $value `,` " # BaseAndOffsets<>.text # " (`,` $mask^)?",
    [Segments<[0, 1, 2]>, MaskFor<"result">, SameType<"value", "result">]> {
  let arguments = !con(located, (ins NumberTile:$value, Optional<I32>:$stride, Optional<Bools>:$mask,
                                     Update:$atomic_rmw_op, Ordering:$sem, Scope:$scope),
                       vectorWidth);
  let results = (outs NumberTile:$result);
}

def AMDG_BufferAtomicCASOp : BufferOp<"buffer_atomic_cas", "result",
    "$sem `,` $scope `,` $expected `,` $value `,` " # BaseAndOffsets<>.text,
    [SameType<"expected", "result">, SameType<"value", "result">]> {
  let arguments = !con(located, (ins NumberTile:$expected, NumberTile:$value, Optional<I32>:$stride,
                                     Ordering:$sem, Scope:$scope));
  let results = (outs NumberTile:$result);
}

def AMDG_BufferLoadToLocalOp : AMDGOp<"buffer_load_to_local",
                                      [Segments<[0, 1, 2]>, MaskFor<"offsets">]> {
  let arguments = !con((ins MemDesc:$buffer), located,
                       (ins Optional<Bools>:$mask, Optional<Tile>:$other, Optional<I32>:$stride),
                       cacheHint, vectorWidth);
  let results = (outs AsyncToken:$token);
  let assemblyFormat = BaseAndOffsets<>.text # [{
    (`mask` `=` $mask^)? (`other` `=` $other^)? (`stride` `=` $stride^)?
    oilist(`cacheModifier` `=` $cache | `cachePolicy` `=` $cachePolicy)
    `into` $buffer attr-dict `:` custom<Handle>(type($base)) `[` type($offsets) `]` type($other)
    `->` type($buffer)
  }];
}

// `num_inst` counts machine instructions, not groups of copies.
def AMDG_AsyncWaitOp : TokenWaitOp<AMDG, "async_wait", (ins I32Attr:$num_inst)>;

def AMDG_LocalLoadPackedOp : BufferReadOp<AMDG, "local_load_packed_tranposed">;

//===--- Registers ---------------------------------------------------------------------------===//

def AMDG_InThreadTransposeOp : LayoutChangeOp<AMDG, "in_thread_transpose">;

def AMDG_ExtractSliceOp : AMDGOp<"extract_slice"> {
  let arguments = (ins Tile:$source, DenseI64ArrayAttr:$static_offsets);
  let results = (outs Tile:$result);
  let assemblyFormat = "$source $static_offsets attr-dict `:` type($source) `to` type($result)";
}

def AMDG_ConcatOp : AMDGOp<"concat"> {
  let arguments = (ins Variadic<Tile>:$sources);
  let results = (outs Tile:$result);
  let assemblyFormat = "$sources attr-dict `:` type($sources) `->` type($result)";
}

class Rescale<string name, dag attributes, string syntax = "`scale` $scale"> : AMDGOp<name> {
  let arguments = !con((ins NumberTile:$source, NumberTile:$scale), attributes);
  let results = (outs NumberTile:$result);
  let assemblyFormat = "$source " # syntax #
                       " attr-dict `:` type($source) `,` type($scale) `->` type($result)";
}

def AMDG_ScaledUpcastFp4Op : Rescale<"scaled_upcast_fp4", (ins I32Attr:$axis)>;
def AMDG_ScaledUpcastFp8Op : Rescale<"scaled_upcast_fp8", (ins)>;
def AMDG_ScaledDowncastFp4Op : Rescale<"scaled_downcast_fp4", (ins I32Attr:$axis)>;
def AMDG_ScaledDowncastFp8Op : Rescale<"scaled_downcast_fp8", (ins I32Attr:$axis)>;
def AMDG_UpcastMxfpOp : Rescale<"upcast_mxfp", (ins ScaledFormat:$fp_type, BoolAttr:$fastMath),
                                "`,` $scale `fp_type` `=` $fp_type">;

//===--- Scheduling --------------------------------------------------------------------------===//

def AMDG_CondBarrierOp : AMDGOp<"cond_barrier"> {
  let arguments = (ins I1:$pred);
  let assemblyFormat = "$pred attr-dict";
}

def AMDG_MemoryCounterWaitOp : AMDGOp<"memory_counter_wait"> {
  let arguments = (ins OptionalAttr<I32Attr>:$load, OptionalAttr<I32Attr>:$store,
                       OptionalAttr<I32Attr>:$ds);
  let assemblyFormat = [{
    oilist(`load` `(` $load `)` | `store` `(` $store `)` | `ds` `(` $ds `)`) attr-dict
  }];
}

def AMDG_SchedHintOp : BareOp<AMDG, "instruction_sched_hint"> {
  let arguments = (ins OptionalAttr<AnyAttr>:$variant);
}

def ROCDL_BarrierOp : BareOp<ROCDL, "s.barrier">;

def ROCDL_SetPrioOp : GpuOp<ROCDL, "s.setprio"> {
  let arguments = (ins I16Attr:$priority);
  let assemblyFormat = "$priority attr-dict";
}

def ROCDL_WaitCountOp : GpuOp<ROCDL, "s.waitcnt"> {
  let arguments = (ins I32Attr:$bitfield);
  let assemblyFormat = "attr-dict $bitfield";
}

def ROCDL_SchedBarrierOp : GpuOp<ROCDL, "sched.barrier"> {
  let arguments = (ins I32Attr:$mask);
  let assemblyFormat = "custom<InstructionKinds>($mask) attr-dict";
}

def ROCDL_SchedGroupBarrierOp : GpuOp<ROCDL, "sched.group.barrier"> {
  let arguments = (ins I32Attr:$mask, I32Attr:$size, I32Attr:$groupId);
  let assemblyFormat = "custom<InstructionKinds>($mask) `,` $size `,` $groupId attr-dict";
}

def ROCDL_IglpOp : GpuOp<ROCDL, "iglp.opt"> {
  let arguments = (ins I32Attr:$variant);
  let assemblyFormat = "$variant attr-dict";
}

def ROCDL_ThreadIdOp : GpuOp<ROCDL, "workitem.id.x"> {
  let results = (outs AnySignlessInteger:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def LLVMForAmd : GpuDialect<"llvm"> {
  let cppNamespace = "::tilecheck::rocdl";
}

def LLVM_FenceOp : GpuOp<LLVMForAmd, "fence"> {
  let arguments = (ins I64Attr:$ordering, OptionalAttr<StrAttr>:$syncscope);
  // The numbers are those of llvm::AtomicOrdering.
  let assemblyFormat = [{
    (`syncscope` `(` $syncscope^ `)`)?
    custom<Choice>($ordering, "\"not_atomic unordered monotonic consume acquire release acq_rel seq_cst\"", "64")
    attr-dict
  }];
}

//===--- Ops of gfx1250, which are only read and printed -------------------------------------===//

def AMDG_InitBarrierOp : MBarrierOp<AMDG, "init_barrier", (ins I32Attr:$count),
                                    "`,` $count attr-dict">;
def AMDG_WaitBarrierOp : MBarrierOp<AMDG, "wait_barrier", (ins I32:$phase), "`,` $phase attr-dict">;
def AMDG_AsyncCopyArriveOp : MBarrierOp<AMDG, "async_copy_mbarrier_arrive">;
def AMDG_ClusterArriveOp : BareOp<AMDG, "cluster_barrier_arrive">;
def AMDG_ClusterWaitOp : BareOp<AMDG, "cluster_barrier_wait">;
def AMDG_TdmWaitOp : TokenWaitOp<AMDG, "async_tdm_wait", (ins I32Attr:$num)>;
def AMDG_TdmIntrinsicWaitOp : TokenWaitOp<AMDG, "async_tdm_intrinsic_wait", (ins I32Attr:$count)>;

def AMDG_ArriveBarrierOp : AMDGOp<"arrive_barrier"> {
  let arguments = (ins MemDesc:$barrier, I32Attr:$count);
  let results = (outs I32:$result);
  let assemblyFormat = [{
    $barrier `,` $count attr-dict `:` qualified(type($barrier)) `->` type($result)
  }];
}

def AMDG_AsyncStoreOp : AMDGOp<"async_copy_local_to_global", [MaskFor<"pointer">]> {
  let arguments = !con((ins MemDesc:$buffer, TileOf<[Address], "pointers">:$pointer,
                            Optional<Bools>:$mask), cacheHints, vectorWidth);
  let results = (outs AsyncToken:$token);
  let assemblyFormat = "$buffer `,` $pointer (`mask` $mask^)?" # CacheKeywords<>.text #
                       "attr-dict `:` qualified(type($buffer)) `->` type($pointer)";
}

class TdmBarrier : Syntax<" (`,` `barrier` `=` $barrier^)? attr-dict `:` ">;
class TdmTypes : Syntax<[{
  qualified(type($buffer)) (`,` qualified(type($barrier))^)? `->` qualified(type($descriptor))
}]>;
defvar tdmRows = (ins Descriptor:$descriptor, IntTile:$rows, I32:$column, MemDesc:$buffer);

def AMDG_TdmLoadOp : AMDGOp<"async_tdm_copy_global_to_local", [Segments<[0, 2, 3]>]> {
  let arguments = (ins Descriptor:$descriptor, Variadic<I32>:$offsets, MemDesc:$buffer,
                       AnyTypeOf<[I1, I32]>:$pred, Optional<MemDesc>:$barrier,
                       OptionalAttr<AnyAttr>:$cache, OptionalAttr<I32Attr>:$warp_used_hint);
  let results = (outs AsyncToken:$token);
  let assemblyFormat = [{
    $descriptor `[` $offsets `]` `into` $buffer `,` custom<Predicate>($pred, type($pred))
  }] # TdmBarrier<>.text # [{
    qualified(type($descriptor)) (`,` qualified(type($barrier))^)? `->` qualified(type($buffer))
  }];
}

def AMDG_TdmStoreOp : AMDGOp<"async_tdm_copy_local_to_global", [Segments<[0, 2]>]> {
  let arguments = (ins Descriptor:$descriptor, Variadic<I32>:$offsets, MemDesc:$buffer,
                       Optional<MemDesc>:$barrier, OptionalAttr<AnyAttr>:$cache);
  let assemblyFormat = "$descriptor `[` $offsets `]` `from` $buffer" # TdmBarrier<>.text # TdmTypes<>.text;
}

def AMDG_TdmScatterOp : AMDGOp<"async_tdm_scatter"> {
  let arguments = !con(tdmRows, (ins Optional<MemDesc>:$barrier));
  let results = (outs AsyncToken:$token);
  let assemblyFormat = "$descriptor `[` $rows `,` $column `]` `from` $buffer" # TdmBarrier<>.text #
                       "type($rows) `,`" # TdmTypes<>.text;
}

def AMDG_TdmGatherOp : AMDGOp<"async_tdm_gather", [Segments<[0, 1, 2, 3]>]> {
  let arguments = !con(tdmRows, (ins Optional<I32>:$pred, Optional<MemDesc>:$barrier));
  let results = (outs AsyncToken:$token);
  let assemblyFormat = [{
    $descriptor `[` $rows `,` $column `]` `to` $buffer `` custom<GatherOptions>($pred, $barrier)
    attr-dict `:` type($rows) `,`
  }] # TdmTypes<>.text;
}

def AMDG_TdmPrefetchOp : AMDGOp<"tdm_prefetch"> {
  let arguments = (ins Descriptor:$descriptor, Variadic<I32>:$offsets, I1:$pred,
                       BoolAttr:$speculative, UnitAttr:$returnOffsets);
  let results = (outs Optional<Tile>:$result);
  let assemblyFormat = [{
    $descriptor `[` $offsets `]` `,` $pred `,` `speculative` `=` $speculative
    (`returnOffsets` $returnOffsets^)? attr-dict
    `:` qualified(type($descriptor)) (`->` type($result)^)?
  }];
}

def AMDG_UpdateDescriptorOp : AMDGOp<"update_tensor_descriptor",
    [Segments<[0]>, AllTypesMatch<["descriptor", "result"]>]> {
  let arguments = (ins Descriptor:$descriptor, Variadic<I32>:$offsets, Variadic<I32>:$bounds,
                       Optional<MemDesc>:$buffer, Optional<I32>:$pred, Optional<MemDesc>:$barrier);
  let results = (outs Descriptor:$result);
  let assemblyFormat = [{
    $descriptor oilist(`add_offsets` `=` `[` $offsets `]` | `set_bounds` `=` `[` $bounds `]` |
                       `dest` `=` $buffer `:` qualified(type($buffer)) | `pred` `=` $pred |
                       `barrier` `=` $barrier `:` qualified(type($barrier)))
    attr-dict `:` qualified(type($descriptor))
  }];
}
