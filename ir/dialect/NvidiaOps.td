// The `ttng` dialect: the ops of NVIDIA's Hopper and Blackwell.

include "GpuBase.td"

class TTNGOp<string name, list<Trait> traits = []> : GpuOp<TTNG, name, traits>;

//===--- Fences and clusters -----------------------------------------------------------------===//

def TTNG_FenceAsyncSharedOp : BareOp<TTNG, "fence_async_shared"> {
  let arguments = (ins BoolAttr:$bCluster);
}

def TTNG_FenceBarrierInitOp : BareOp<TTNG, "fence_mbarrier_init_release_cluster">;
def TTNG_ClusterWaitOp : BareOp<TTNG, "cluster_wait">;

let arguments = (ins OptionalAttr<BoolAttr>:$relaxed) in {
  def TTNG_ClusterArriveOp : BareOp<TTNG, "cluster_arrive">;
  def TTNG_ClusterBarrierOp : BareOp<TTNG, "cluster_barrier">;
}

def TTNG_AsyncSharedStoreOp : TTNGOp<"async_shared_store"> {
  let arguments = (ins Tile:$value, MemDesc:$buffer, MemDesc:$barrier);
  let assemblyFormat = [{
    $value `,` $buffer `,` $barrier attr-dict
    `:` type($value) `->` qualified(type($buffer)) `,` qualified(type($barrier))
  }];
}

//===--- Warp-group products -----------------------------------------------------------------===//

class WarpGroupDot<string name> : TTNGOp<name, [AllTypesMatch<["result", "c"]>]> {
  let arguments = (ins TileOrBuffer:$a, TileOrBuffer:$b, NumberTile:$c, Optional<I1>:$useC,
      DefaultValuedAttr<Precision, "::tilecheck::tt::Precision::IEEE">:$inputPrecision,
      DefaultValuedAttr<I32Attr, "0">:$maxNumImpreciseAcc,
      DefaultValuedAttr<BoolAttr, "false">:$isAsync);
  let results = (outs NumberTile:$result);
  let assemblyFormat = [{
    $a `,` $b `,` $c (`,` $useC^)? attr-dict `:` type($a) `*` type($b) `->` type($result)
  }];
}

def TTNG_WarpGroupDotOp : WarpGroupDot<"warp_group_dot">;
// The upgrade turns this into the op above.
def TTNG_DotAsyncOp : WarpGroupDot<"dot_async">;

def TTNG_WarpGroupDotWaitOp : TTNGOp<"warp_group_dot_wait", [RangedTypesMatchWith<
    "the results have the types of the operands", "values", "outputs", "$_self">]> {
  let arguments = (ins Variadic<TileOrBuffer>:$values, I32Attr:$pendings, UnitAttr:$warpGroupLocal);
  let results = (outs Variadic<TileOrBuffer>:$outputs);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

//===--- Barriers in shared memory -----------------------------------------------------------===//

def TTNG_InitBarrierOp : MBarrierOp<TTNG, "init_barrier", (ins I32Attr:$count),
                                    "`,` $count attr-dict">;
def TTNG_InvalBarrierOp : MBarrierOp<TTNG, "inval_barrier">;
def TTNG_BarrierExpectOp : MBarrierOp<TTNG, "barrier_expect",
    (ins I32Attr:$size, I1:$pred, OptionalAttr<I32Attr>:$fromCTA), "`,` $size attr-dict `,` $pred">;
def TTNG_ArriveBarrierOp : MBarrierOp<TTNG, "arrive_barrier",
    (ins I32Attr:$count, Optional<I1>:$pred, OptionalAttr<I32Attr>:$fromCTA,
         OptionalAttr<I32Attr>:$multicastCTA), "`,` $count (`,` $pred^)? attr-dict">;
def TTNG_AsyncCopyArriveOp : MBarrierOp<TTNG, "async_copy_mbarrier_arrive",
                                        (ins UnitAttr:$noIncrement)>;

def TTNG_WaitBarrierOp : TTNGOp<"wait_barrier", [Segments<[0, 1]>]> {
  let arguments = (ins MemDesc:$barrier, I32:$phase, Optional<I1>:$pred, Variadic<MemDesc>:$deps);
  let assemblyFormat = [{
    $barrier `,` $phase (`,` $pred^)? (`deps` $deps^)? attr-dict
    `:` custom<Buffer>(type($barrier)) (`,` type($deps)^)?
  }];
}

//===--- The tensor memory accelerator -------------------------------------------------------===//

// Up to Triton 3.3 the copies take the address of a tensor map. The upgrade gives them a descriptor.
def TensorMap : AnyTypeOf<[Descriptor, Im2ColDescriptor], "a tensor descriptor">;

def TTNG_TmaLoadOp : TTNGOp<"async_tma_copy_global_to_local", [Segments<[0, 3, 4, 5]>]> {
  let arguments = !con((ins TensorMap:$descriptor, Variadic<I32>:$offsets,
                            Variadic<I16>:$im2colOffsets, MemDesc:$barrier, MemDesc:$buffer,
                            I1:$pred, UnitAttr:$multicast), cacheHints, volatility);
  let assemblyFormat = [{
    $descriptor `[` $offsets `]` (`offsets` `=` `[` $im2colOffsets^ `]`)?
    $buffer `,` $barrier `,` $pred
  }] # CacheKeywords<>.text # [{
    attr-dict `:` custom<Handle>(type($descriptor)) `,` custom<Buffer>(type($barrier))
    `->` custom<Buffer>(type($buffer))
  }];
}

class TmaWrite<string name, dag attributes, string prefix> : TTNGOp<name> {
  let arguments = !con((ins Descriptor:$descriptor, Variadic<I32>:$offsets, MemDesc:$buffer),
                       attributes);
  let assemblyFormat = prefix # [{
    $descriptor `[` $offsets `]` $buffer attr-dict
    `:` custom<Handle>(type($descriptor)) `,` custom<Buffer>(type($buffer))
  }];
}

def TTNG_TmaStoreOp : TmaWrite<"async_tma_copy_local_to_global",
                               (ins OptionalAttr<AnyAttr>:$cachePolicy), "">;
def TTNG_TmaReduceOp : TmaWrite<"async_tma_reduce", (ins BlockUpdate:$kind), "$kind `,`">;

class TmaRows<string name, dag rest, string syntax> : TTNGOp<name> {
  let arguments = !con((ins Descriptor:$descriptor, IntTile:$rows, I32:$column), rest,
                       (ins OptionalAttr<AnyAttr>:$cachePolicy));
  let assemblyFormat = "$descriptor `[` $rows `,` $column `]` $buffer " # syntax #
                       " attr-dict `:` type(operands)";
}

def TTNG_TmaGatherOp : TmaRows<"async_tma_gather",
    (ins MemDesc:$barrier, MemDesc:$buffer, I1:$pred, UnitAttr:$multicast), "`,` $barrier `,` $pred">;
def TTNG_TmaScatterOp : TmaRows<"async_tma_scatter", (ins MemDesc:$buffer), "">;

def TTNG_TmaStoreWaitOp : BareOp<TTNG, "async_tma_store_wait"> {
  let arguments = (ins I32Attr:$pendings, UnitAttr:$read_only);
}

def TTNG_TensormapCreateOp : TTNGOp<"tensormap_create", [Segments<[0, 1]>]> {
  let arguments = (ins Address:$map, Address:$base, Variadic<I32>:$boxSizes, Variadic<I32>:$sizes,
                       Variadic<I64>:$strides, Variadic<I32>:$elementStrides, I32Attr:$elem_type,
                       I32Attr:$interleave_layout, I32Attr:$swizzle_mode, I32Attr:$fill_mode);
  let assemblyFormat = [{
    $map `,` $base `,` `[` $boxSizes `]` `,` `[` $sizes `]` `,` `[` $strides `]` `,`
    `[` $elementStrides `]` attr-dict `:` functional-type(operands, results)
  }];
}

def TTNG_TensormapAcquireOp : TTNGOp<"tensormap_fenceproxy_acquire"> {
  let arguments = (ins Address:$map);
  let assemblyFormat = "$map attr-dict `:` qualified(type($map))";
}

def TTNG_ReinterpretDescriptorOp : TTNGOp<"reinterpret_tensor_descriptor"> {
  let arguments = (ins Address:$map);
  let results = (outs Descriptor:$result);
  let assemblyFormat = "$map attr-dict `:` qualified(type($map)) `to` qualified(type($result))";
}

// The upgrade removes this wherever only copies use it.
def TTNG_DescriptorAddressOp : TTNGOp<"tensor_desc_to_tma_ptr"> {
  let arguments = (ins Descriptor:$descriptor);
  let results = (outs Address:$result);
  let assemblyFormat = [{
    $descriptor attr-dict `:` qualified(type($descriptor)) `to` qualified(type($result))
  }];
}

//===--- Tensor memory -----------------------------------------------------------------------===//

def TTNG_TmemAllocOp : TTNGOp<"tmem_alloc"> {
  let arguments = (ins Optional<Tile>:$value);
  let results = (outs MemDesc:$result, Optional<AsyncToken>:$token);
  let assemblyFormat = "($value^)? attr-dict `:` functional-type(operands, results)";
}

def TTNG_TmemLoadOp : TTNGOp<"tmem_load", [AttrSizedResultSegments,
    PredOpTrait<"the loaded tensor is a result", CPred<"getODSResults(0).size() == 1">>]> {
  let arguments = (ins MemDesc:$buffer, Optional<AsyncToken>:$dep, OptionalAttr<AnyAttr>:$redOp,
                       OptionalAttr<BoolAttr>:$abs, OptionalAttr<BoolAttr>:$NaN);
  let results = (outs Tile:$result, Optional<AsyncToken>:$token, Optional<Tile>:$reduced);
  let assemblyFormat = [{
    $buffer `` custom<Dependency>($dep, type($token)) attr-dict
    `:` qualified(type($buffer)) `->` type($result) (`,` type($reduced)^)?
  }];
}

def TTNG_TmemStoreOp : TTNGOp<"tmem_store"> {
  let arguments = (ins MemDesc:$buffer, Optional<AsyncToken>:$dep, Tile:$value, I1:$pred);
  let results = (outs Optional<AsyncToken>:$token);
  let assemblyFormat = [{
    $value `,` $buffer `` custom<Dependency>($dep, type($token)) `,` $pred attr-dict
    `:` type($value) `->` qualified(type($buffer))
  }];
}

// `N` is what `offset` was called. The upgrade renames it.
def TTNG_TmemSubsliceOp : TTNGOp<"tmem_subslice"> {
  let arguments = (ins MemDesc:$source, I32Attr:$offset, OptionalAttr<I32Attr>:$dim,
                       OptionalAttr<I32Attr>:$N);
  let results = (outs MemDesc:$result);
  let assemblyFormat = "$source attr-dict `:` qualified(type($source)) `->` qualified(type($result))";
}

def TTNG_TmemCopyOp : TTNGOp<"tmem_copy"> {
  let arguments = (ins MemDesc:$source, MemDesc:$buffer, Optional<MemDesc>:$barrier);
  let assemblyFormat = [{
    $source `,` $buffer `` custom<CopyBarrier>($barrier) attr-dict
    `:` custom<CopyTypes>(type($source), type($buffer), type($barrier))
  }];
}

def TTNG_TmemWaitOp : TTNGOp<"tmem_wait"> {
  let arguments = (ins I32Attr:$kind);
  let assemblyFormat = [{ custom<Choice>($kind, "\"load store\"") attr-dict }];
}

//===--- Products in tensor memory -----------------------------------------------------------===//

// Each barrier has a predicate. With barriers, `is_async` is set.
class Mma<string name, list<int> required, dag scales> : TTNGOp<name, [Segments<required>]> {
  let arguments = !con((ins MemDesc:$a, MemDesc:$b, MemDesc:$d, Optional<AsyncToken>:$dep), scales,
                       (ins I1:$useD, I1:$pred, Variadic<MemDesc>:$barriers,
                            Variadic<I1>:$barrierPreds, UnitAttr:$is_async, UnitAttr:$two_ctas,
                            UnitAttr:$multicast));
  let results = (outs Optional<AsyncToken>:$token);
  let hasVerifier = 1;
}

def TTNG_MmaOp : Mma<"tc_gen5_mma", [0, 1, 2, 4, 5], (ins UnitAttr:$is_unsigned)> {
  let assemblyFormat = [{
    $a `,` $b `,` $d `` custom<Dependency>($dep, type($token)) `,` $useD `,` $pred
    `` custom<Barriers>($barriers, $barrierPreds) attr-dict
    `:` custom<MmaTypes>(type($a), type($b), type($d), type($barriers))
  }];
}

def TTNG_MmaScaledOp : Mma<"tc_gen5_mma_scaled", [0, 1, 2, 4, 5, 6, 7],
    (ins MemDesc:$a_scale, MemDesc:$b_scale, ScaledFormat:$a_type, ScaledFormat:$b_type)> {
  let assemblyFormat = [{
    $a `,` $b `,` $d `` custom<Dependency>($dep, type($token)) `,` $a_scale `,` $b_scale
    `,` $useD `,` $pred `lhs` `=` $a_type `rhs` `=` $b_type
    `` custom<Barriers>($barriers, $barrierPreds) attr-dict
    `:` custom<MmaTypes>(type($a), type($b), type($d), type($a_scale), type($b_scale),
                         type($barriers))
  }];
}

def TTNG_MmaCommitOp : TTNGOp<"tc_gen5_commit", [Segments<[0]>]> {
  let arguments = (ins MemDesc:$barrier, Optional<I1>:$pred, Variadic<MemDesc>:$buffers,
                       UnitAttr:$two_ctas);
  let assemblyFormat = [{
    $barrier (`,` $pred^)? (`descs` $buffers^)? attr-dict
    `:` qualified(type($barrier)) (`,` type($buffers)^)?
  }];
}

def TTNG_PackedArithOp : TTNGOp<"packed_arith"> {
  let arguments = (ins I32Attr:$op_kind, Variadic<Tile>:$values);
  let results = (outs Tile:$result);
  let assemblyFormat = [{
    custom<Choice>($op_kind, "\"add sub mul fma min max\"") $values attr-dict
    `:` functional-type($values, $result)
  }];
}

//===--- Cluster launch control --------------------------------------------------------------===//

def TTNG_TryCancelOp : TTNGOp<"clc_try_cancel"> {
  let arguments = (ins MemDesc:$buffer, MemDesc:$barrier, OptionalAttr<BoolAttr>:$multicast);
  let assemblyFormat = "$buffer `,` $barrier attr-dict `:` type(operands)";
}

def TTNG_TryCancelSyncOp : TTNGOp<"clc_try_cancel_sync"> {
  let results = (outs Tile:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

class CancelQuery<string name, dag inputs, Type output, string syntax = ""> : TTNGOp<name> {
  let arguments = inputs;
  let results = (outs output:$result);
  let assemblyFormat = "$source " # syntax #
                       " attr-dict `:` qualified(type($source)) `->` type($result)";
}

def TTNG_LoadCancelResultOp : CancelQuery<"clc_load_result", (ins MemDesc:$source), I128>;
def TTNG_IsCanceledOp : CancelQuery<"clc_is_canceled", (ins I128:$source), I1>;
def TTNG_CanceledProgramIdOp : CancelQuery<"clc_get_program_id", (ins I128:$source, GridAxis:$dim),
                                           I32, "`,` $dim">;
