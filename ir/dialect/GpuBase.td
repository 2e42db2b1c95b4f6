// What the ops of TTGIR have in common. Names of attributes and the custom syntax are Triton's,
// since they are what its text holds; where releases differ, an op takes each spelling.
#ifndef TILECHECK_GPU_BASE_TD
#define TILECHECK_GPU_BASE_TD

include "Enums.td"
include "GpuTypes.td"
include "Types.td"

class GpuOp<Dialect dialect, string name, list<Trait> traits = []> : Op<dialect, name, traits> {
  // Only the parser makes these ops, and builders are a third of the generated code.
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins), "{}">];
}

// The type of `to` follows from that of `from`, by `rule`. This also gives the parser the types
// that the custom syntax leaves out.
class Follows<string to, string from, string rule> : OptionalTypesMatchWith<
    "the type of `" # to # "` fits that of `" # from # "`", from, to, rule # "($_self)">;
class MaskFor<string masked> : Follows<"mask", masked, "::tilecheck::tt::maskFor">;

// MLIR checks only the sum of `operandSegmentSizes`.
class Segments<list<int> required> : TraitList<[AttrSizedOperandSegments,
    PredOpTrait<"no required operand is missing",
                And<!foreach(i, required, CPred<"getODSOperands(" # i # ").size() == 1">)>>]>;

class KeepsShape<string from, string to> : PredOpTrait<
    "`" # from # "` and `" # to # "` have one shape and element type",
    And<[AllShapesMatch<[from, to]>.predicate, AllElementTypesMatch<[from, to]>.predicate]>>;

def TileOrBuffer : AnyTypeOf<[Tile, MemDesc], "a tensor or a buffer">;

defvar cacheHint = (ins DefaultValuedAttr<Caching, "::tilecheck::tt::Caching::None">:$cache,
                            OptionalAttr<AnyAttr>:$cachePolicy);
defvar cacheHints = !con(cacheHint,
    (ins DefaultValuedAttr<Eviction, "::tilecheck::tt::Eviction::Normal">:$evict));
defvar volatility = (ins DefaultValuedAttr<BoolAttr, "false">:$isVolatile);
defvar vectorWidth = (ins DefaultValuedAttr<I32Attr, "1">:$contiguity);

// A piece of a custom syntax.
class Syntax<string piece> {
  string text = piece;
}
class CacheKeywords : Syntax<" oilist(`cacheModifier` `=` $cache | `evictionPolicy` `=` $evict) ">;

class BareOp<Dialect dialect, string name, list<Trait> traits = []> : GpuOp<dialect, name, traits> {
  let assemblyFormat = "attr-dict";
}

// The parent checks the types.
class YieldOp<Dialect dialect, string name, string parent>
    : GpuOp<dialect, name, [Terminator, HasParent<parent>]> {
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "($values^)? attr-dict (`:` type($values)^)?";
}

class LayoutChangeOp<Dialect dialect, string name>
    : GpuOp<dialect, name, [KeepsShape<"source", "result">]> {
  let arguments = (ins Tile:$source);
  let results = (outs Tile:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
}

class BufferReadOp<Dialect dialect, string name> : GpuOp<dialect, name> {
  let arguments = (ins MemDesc:$buffer, Optional<AsyncToken>:$token);
  let results = (outs Tile:$result);
  let assemblyFormat = [{
    $buffer (`token` $token^)? attr-dict `:` qualified(type($buffer)) `->` type($result)
  }];
}

class TokenWaitOp<Dialect dialect, string name, dag count> : GpuOp<dialect, name> {
  let arguments = !con((ins Variadic<AsyncToken>:$tokens), count);
  let results = (outs AsyncToken:$result);
  let assemblyFormat = "($tokens^)? attr-dict";
}

// `syntax` stands between the barrier and its type.
class MBarrierOp<Dialect dialect, string name, dag rest = (ins), string syntax = "attr-dict">
    : GpuOp<dialect, name> {
  let arguments = !con((ins MemDesc:$barrier), rest);
  let assemblyFormat = "$barrier " # syntax # " `:` custom<Buffer>(type($barrier))";
}

#endif
