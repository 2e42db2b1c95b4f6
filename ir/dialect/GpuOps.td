// The `ttg` dialect: the ops of TTGIR that all targets share, and the one op of `gluon`.
// `ttg.barrier` is in ForeignOps.td.

include "GpuBase.td"

class TTGOp<string name, list<Trait> traits = []> : GpuOp<TTG, name, traits>;

//===--- Registers ---------------------------------------------------------------------------===//

def TTG_ConvertLayoutOp : LayoutChangeOp<TTG, "convert_layout"> {
  let arguments = (ins Tile:$source, UnitAttr:$force_warp_shuffle);
  let assemblyFormat = "$source attr-dict `:` custom<Arrow>(type($source), type($result))";
}

// Gives a layout to a tensor of `#gluon.auto_encoding`.
def Gluon_SetAutoLayoutOp : LayoutChangeOp<GpuDialect<"gluon">, "set_auto_layout">;

def TTG_Fp4ToFpOp : TTGOp<"fp4_to_fp"> {
  let arguments = (ins TileOf<[I8], "i8">:$source, I32Attr:$axis);
  let results = (outs FloatTile:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
}

def TTG_WarpIdOp : BareOp<TTG, "warp_id"> {
  let arguments = (ins UnitAttr:$omitUniformHint);
  let results = (outs I32:$result);
}

def TTG_InlineAsmOp : TTGOp<"inline_asm"> {
  let arguments = (ins StrAttr:$asm_string, StrAttr:$constraints, BoolAttr:$pure,
                       Variadic<AnyType>:$values);
  let results = (outs Variadic<AnyType>:$outputs);
  let assemblyFormat = "$asm_string attr-dict ($values^)? `:` functional-type($values, $outputs)";
}

//===--- Shared memory -----------------------------------------------------------------------===//

def TTG_LocalAllocOp : TTGOp<"local_alloc"> {
  let arguments = (ins Optional<Tile>:$value, OptionalAttr<I32Attr>:$alignment);
  let results = (outs MemDesc:$result);
  let assemblyFormat = "($value^)? attr-dict `:` functional-type(operands, results)";
}

def TTG_LocalDeallocOp : TTGOp<"local_dealloc"> {
  let arguments = (ins MemDesc:$buffer);
  let assemblyFormat = "$buffer attr-dict `:` custom<Buffer>(type($buffer))";
}

def TTG_LocalLoadOp : BufferReadOp<TTG, "local_load">;

def TTG_LocalStoreOp : TTGOp<"local_store"> {
  let arguments = (ins Tile:$value, MemDesc:$buffer);
  let assemblyFormat = [{
    $value `,` $buffer attr-dict `:` type($value) `->` custom<Buffer>(type($buffer))
  }];
}

def TTG_LocalGatherOp : TTGOp<"local_gather"> {
  let arguments = (ins MemDesc:$buffer, IntTile:$indices, I32Attr:$axis,
                       Optional<AsyncToken>:$token);
  let results = (outs Tile:$result);
  let assemblyFormat = [{
    $buffer `[` $indices `]` (`token` $token^)? attr-dict
    `:` qualified(type($buffer)) `,` type($indices) `->` type($result)
  }];
}

defvar scattered = (ins MemDesc:$buffer, Tile:$value, IntTile:$indices, I32Attr:$axis);

def TTG_LocalScatterOp : TTGOp<"local_scatter"> {
  let arguments = !con(scattered, (ins Optional<AsyncToken>:$token));
  let assemblyFormat = [{
    $buffer `[` $indices `]` `,` $value (`token` $token^)? attr-dict
    `:` qualified(type($buffer)) `,` type($indices) `,` type($value)
  }];
}

def TTG_LocalAtomicOp : TTGOp<"local_atomic_scatter_rmw"> {
  let arguments = !con(scattered, (ins Optional<Bools>:$mask, Update:$atomic_rmw_op));
  let results = (outs Tile:$result);
  let assemblyFormat = [{
    $atomic_rmw_op `,` $buffer `[` $indices `]` `,` $value (`,` $mask^)? attr-dict
    `:` functional-type(operands, results)
  }];
}

// The upgrade turns this into `ttg.barrier local`.
def TTG_LocalBarrierOp : BareOp<TTG, "local_barrier">;

def TTG_GlobalScratchAllocOp : TTGOp<"global_scratch_alloc"> {
  let arguments = (ins I32Attr:$nbytes, I32Attr:$alignment, OptionalAttr<StrAttr>:$backend,
                       UnitAttr:$third_party_allocation, UnitAttr:$shared_cluster_state);
  let results = (outs Address:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
}

//===--- Views of a buffer -------------------------------------------------------------------===//

class View<string name, dag rest = (ins), string syntax = ""> : TTGOp<name> {
  let arguments = !con((ins MemDesc:$source), rest);
  let results = (outs MemDesc:$result);
  let assemblyFormat = "$source " # syntax # [{
    attr-dict `:` qualified(type($source)) `->` qualified(type($result))
  }];
}

def TTG_MemDescIndexOp : View<"memdesc_index", (ins I32:$index), "`[` $index `]`">;
def TTG_MemDescSubsliceOp : View<"memdesc_subslice", (ins DenseI32ArrayAttr:$offsets),
                                 "`[` custom<Offsets>($offsets) `]`">;
// The two above in one, with an offset for each dimension of the source; the result may lack the
// leading ones. Its offsets need not be constants, so it cannot always be said with them.
def TTG_MemDescSubviewOp : View<"memdesc_subview", (ins Variadic<I32>:$offsets),
                                "`[` $offsets `]`">;
def TTG_MemDescTransOp : View<"memdesc_trans", (ins DenseI32ArrayAttr:$order)>;
def TTG_MemDescReshapeOp : View<"memdesc_reshape">;
def TTG_MemDescReinterpretOp : View<"memdesc_reinterpret">;

//===--- Asynchronous copies -----------------------------------------------------------------===//

def TTG_AsyncCopyOp : TTGOp<"async_copy_global_to_local", [Segments<[0, 1]>, MaskFor<"pointer">,
    Follows<"other", "pointer", "::tilecheck::tt::pointeesOf">]> {
  let arguments = !con((ins TileOf<[Address], "pointers">:$pointer, MemDesc:$buffer,
                            Optional<Bools>:$mask, Optional<Lanes>:$other),
                       cacheHints, volatility, vectorWidth);
  let results = (outs AsyncToken:$token);
  let assemblyFormat = "$pointer `,` $buffer (`mask` $mask^)? (`other` $other^)?" # CacheKeywords<>.text #
                       "attr-dict `:` type($pointer) `->` type($buffer)";
}

def TTG_AsyncCommitOp : TTGOp<"async_commit_group"> {
  let arguments = (ins Variadic<AsyncToken>:$tokens);
  let results = (outs AsyncToken:$result);
  let assemblyFormat = "`` custom<CommittedTokens>($tokens) attr-dict";
}

def TTG_AsyncWaitOp : TokenWaitOp<TTG, "async_wait", (ins I32Attr:$num)>;

//===--- What the pipeliner makes, and removes again -----------------------------------------===//

def TTG_PredicateStageOp : TTGOp<"predicate_stage", [AllTypesMatch<["index", "limit", "step"]>]> {
  let arguments = (ins AnySignlessIntegerOrIndex:$index, AnySignlessIntegerOrIndex:$limit,
                       AnySignlessIntegerOrIndex:$step, I32Attr:$maxStage, I32Attr:$stage);
  let results = (outs I1:$result);
  let assemblyFormat = [{
    $index `,` $limit `,` $step `maxStage` $maxStage `stage` $stage attr-dict
    `:` type($index) `->` type($result)
  }];
}

def TTG_MaskOp : TTGOp<"mask"> {
  let arguments = (ins I1:$pred);
  let results = (outs Variadic<AnyType>:$outputs);
  let regions = (region SizedRegion<1>:$body);
  let hasRegionVerifier = 1;
}

def TTG_MaskReturnOp : YieldOp<TTG, "mask.return", "MaskOp"> {
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

//===--- Warp groups -------------------------------------------------------------------------===//

// Each partition has the captures as its arguments.
def TTG_WarpSpecializeOp : TTGOp<"warp_specialize"> {
  let arguments = (ins Variadic<AnyType>:$captures, DenseI32ArrayAttr:$partitionNumWarps,
                       OptionalAttr<DenseI32ArrayAttr>:$warpGroupStartIds,
                       OptionalAttr<DenseI32ArrayAttr>:$requestedRegisters,
                       OptionalAttr<DenseI32ArrayAttr>:$actualRegisters);
  let results = (outs Variadic<AnyType>:$outputs);
  let regions = (region MinSizedRegion<1>:$defaultRegion, SizedRegion<1>:$holder);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = "::llvm::MutableArrayRef<::mlir::Region> getPartitions();";
}

def TTG_PartitionsOp : TTGOp<"warp_specialize.partitions",
                             [IsolatedFromAbove, Terminator, HasParent<"WarpSpecializeOp">]> {
  let regions = (region VariadicRegion<MinSizedRegion<1>>:$partitions);
}

def TTG_WarpYieldOp : YieldOp<TTG, "warp_yield", "WarpSpecializeOp">;
def TTG_WarpReturnOp : BareOp<TTG, "warp_return", [Terminator, HasParent<"PartitionsOp">]>;
