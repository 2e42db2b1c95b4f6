// The `nvws` dialect: channels between warp groups, which exist only between the passes of warp
// specialisation.

include "GpuBase.td"

class NVWSOp<string name, list<Trait> traits = []> : GpuOp<NVWS, name, traits>;

//===--- Channels of buffers -----------------------------------------------------------------===//

def NVWS_ArefCreateOp : NVWSOp<"aref.create"> {
  let arguments = (ins Variadic<AnyType>:$buffers);
  let results = (outs Aref:$result);
  // The types of the buffers follow from that of the result.
  let assemblyFormat = "$buffers attr-dict `:` custom<Aref>(type($result), type($buffers))";
}

// The outputs are a view of each buffer and, from Triton 3.5 on, a token.
class Enter<string name> : NVWSOp<name, [Segments<[0]>]> {
  let arguments = (ins Aref:$aref, Optional<I32>:$stage, Optional<I32>:$phase);
  let results = (outs Variadic<AnyType>:$outputs);
  let assemblyFormat = [{
    $aref (`[` $stage^ `,` $phase `]`)? attr-dict `:` type($aref) `->` type($outputs)
  }];
  let hasVerifier = 1;
}

class Leave<string name> : NVWSOp<name, [Segments<[0]>]> {
  let arguments = (ins Aref:$aref, Optional<AsyncToken>:$token, Optional<I32>:$stage,
                       OptionalAttr<ArrayAttr>:$async_ops);
  let assemblyFormat = [{
    $aref (`[` $stage^ `]`)? (`,` $token^ $async_ops)? attr-dict
    `:` type($aref) (`,` type($token)^)?
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// The kinds of work that must end before the slot is released: `none`, `tma_load`, `tc5mma`,
    /// `tmem_copy`, `cp_async` or `wgmma`.
    ::llvm::SmallVector<::llvm::StringRef> getAsyncKinds();
  }];
}

def NVWS_ArefPutEnterOp : Enter<"aref.put.enter">;
def NVWS_ArefGetEnterOp : Enter<"aref.get.enter">;
def NVWS_ArefPutExitOp : Leave<"aref.put.exit">;
def NVWS_ArefGetExitOp : Leave<"aref.get.exit">;

def NVWS_ArefBufferOp : NVWSOp<"aref.buffer"> {
  let arguments = (ins Aref:$aref, AsyncToken:$token, Optional<I32>:$stage);
  let results = (outs Variadic<MemDesc>:$outputs);
  let assemblyFormat = [{
    $aref (`[` $stage^ `]`)? `,` $token attr-dict `:` type($aref) `,` type($token)
    `->` type($outputs)
  }];
}

def NVWS_DescriptorLoadOp : NVWSOp<"descriptor_load"> {
  let arguments = !con((ins Descriptor:$descriptor, Variadic<I32>:$offsets, I32Attr:$txCount,
                            MemDesc:$buffer), cacheHints);
  let assemblyFormat = "$descriptor `[` $offsets `]` $txCount $buffer" # CacheKeywords<>.text #
                       "attr-dict `:` type(operands)";
}

def NVWS_DescriptorGatherOp : NVWSOp<"descriptor_gather"> {
  let arguments = (ins Descriptor:$descriptor, IntTile:$rows, I32:$column, I32Attr:$txCount,
                       MemDesc:$buffer);
  let assemblyFormat = [{
    $descriptor `[` $rows `,` $column `]` $txCount $buffer attr-dict `:` type(operands)
  }];
}

//===--- Channels of tokens ------------------------------------------------------------------===//

def Slots : TileOf<[ChannelToken], "tokens">;

def NVWS_CreateTokenOp : NVWSOp<"create_token"> {
  let arguments = (ins I32Attr:$numBuffers, I32Attr:$loadType);
  let results = (outs Slots:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

class AwaitSlot<string name> : NVWSOp<name> {
  let arguments = (ins Slots:$slots, I32:$index, I1:$phase);
  let assemblyFormat = "$slots `,` $index `,` $phase attr-dict `:` type(operands)";
}

class ReleaseSlot<string name> : NVWSOp<name> {
  let arguments = (ins Slots:$slots, I32:$index);
  let assemblyFormat = "$slots `,` $index attr-dict `:` type(operands)";
}

def NVWS_ProducerAcquireOp : AwaitSlot<"producer_acquire">;
def NVWS_ConsumerWaitOp : AwaitSlot<"consumer_wait">;
def NVWS_ProducerCommitOp : ReleaseSlot<"producer_commit">;
def NVWS_ConsumerReleaseOp : ReleaseSlot<"consumer_release">;

//===--- Warp groups -------------------------------------------------------------------------===//

// The partitions see the values around them. The first yields the outputs.
def NVWS_WarpGroupOp : NVWSOp<"warp_group"> {
  let arguments = (ins DenseI32ArrayAttr:$numWarps);
  let results = (outs Variadic<AnyType>:$outputs);
  let regions = (region VariadicRegion<MinSizedRegion<1>>:$partitions);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
}

def NVWS_WarpGroupYieldOp : YieldOp<NVWS, "warp_group.yield", "WarpGroupOp">;
def NVWS_WarpGroupReturnOp : BareOp<NVWS, "warp_group.return",
                                    [Terminator, HasParent<"WarpGroupOp">]>;
