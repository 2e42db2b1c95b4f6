// The ops of TTIR. Names of attributes and the custom syntax are Triton's, since they are what its
// text holds; where releases differ, an op takes each spelling.

include "Enums.td"
include "Types.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"

class TTOp<string name, list<Trait> traits = []> : Op<TT, name, traits>;

// An op with rules beyond its types' constraints. They are in Verify.cpp.
class CheckedOp<string name, list<Trait> traits = []> : TTOp<name, traits> {
  let hasVerifier = 1;
}

// These traits also give the parser the types that the custom syntax leaves out.
class PointsTo<string pointer, string value> : OptionalTypesMatchWith<
    "`" # value # "` has the type that is pointed to", pointer, value, "pointeesOf($_self)">;
class Masks<string masked> : OptionalTypesMatchWith<
    "the mask is i1 in the shape of `" # masked # "`", masked, "mask", "maskFor($_self)">;

// MLIR checks only the sum of `operandSegmentSizes`.
class RequiredOperands<int count> : PredOpTrait<"no required operand is missing",
    And<!foreach(i, !range(count), CPred<"getODSOperands(" # i # ").size() == 1">)>>;

//===--- Functions ---------------------------------------------------------------------------===//

def TT_FuncOp : TTOp<"func", [FunctionOpInterface, IsolatedFromAbove]> {
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttrOf<FunctionType>:$function_type,
                       OptionalAttr<StrAttr>:$sym_visibility,
                       OptionalAttr<DictArrayAttr>:$arg_attrs,
                       OptionalAttr<DictArrayAttr>:$res_attrs);
  let regions = (region AnyRegion:$body);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    ::mlir::Region *getCallableRegion() { return isExternal() ? nullptr : &getBody(); }
    ::llvm::ArrayRef<::mlir::Type> getArgumentTypes() { return getFunctionType().getInputs(); }
    ::llvm::ArrayRef<::mlir::Type> getResultTypes() { return getFunctionType().getResults(); }
  }];
}

def TT_CallOp : TTOp<"call", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<AnyType>:$values);
  let results = (outs Variadic<AnyType>);
  let assemblyFormat = "$callee `(` $values `)` attr-dict `:` functional-type($values, results)";
}

// The parent checks the types.
class Exit<string name, string parent> : TTOp<name, [Terminator, HasParent<parent>]> {
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}
class CombinerExit<string name, string parent> : Exit<name, parent> {
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

def TT_ReturnOp : Exit<"return", "FuncOp">;

//===--- Sources -----------------------------------------------------------------------------===//

class GridQuery<string name> : TTOp<name> {
  let arguments = (ins GridAxis:$axis);
  let results = (outs I32:$result);
  let assemblyFormat = "custom<Axis>($axis) attr-dict `:` type($result)";
}

def TT_ProgramIdOp : GridQuery<"get_program_id">;
def TT_NumProgramsOp : GridQuery<"get_num_programs">;

def TT_MakeRangeOp : CheckedOp<"make_range"> {
  let arguments = (ins I32Attr:$start, I32Attr:$end);
  let results = (outs TileOf<[I32], "i32">:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

//===--- Elementwise ops ---------------------------------------------------------------------===//

class Conversion<string name, Type from, Type to, list<Trait> traits = []> : TTOp<name, traits> {
  let arguments = (ins from:$source);
  let results = (outs to:$result);
  let assemblyFormat = "$source attr-dict `:` custom<Arrow>(type($source), type($result))";
}

def SameShapes : PredOpTrait<"all operands and results have one shape",
                             CPred<"hasOneShape(getOperation())">>;

def TT_IntToPtrOp : Conversion<"int_to_ptr", Longs, Addresses, [SameShapes]>;
def TT_PtrToIntOp : Conversion<"ptr_to_int", Addresses, Longs, [SameShapes]>;

def TT_BitcastOp : Conversion<"bitcast", Lanes, Lanes, [SameShapes]> {
  let hasVerifier = 1;
}

def TT_FpToFpOp : Conversion<"fp_to_fp", Floats, Floats, [SameShapes]> {
  let arguments = (ins Floats:$source, OptionalAttr<RoundingMode>:$rounding);
  let assemblyFormat = [{
    $source attr-dict (`,` `rounding` `=` $rounding^)? `:` type($source) `->` type($result)
  }];
}

class Binary<string name, Type lanes> : TTOp<name, [AllTypesMatch<["result", "lhs", "rhs"]>]> {
  let arguments = (ins lanes:$lhs, lanes:$rhs);
  let results = (outs lanes:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($result)";
}

def TT_PreciseDivFOp : Binary<"precise_divf", Floats>;
def TT_ApproxDivFOp : Binary<"approx_divf", Floats>;
def TT_MulHiUIOp : Binary<"mulhiui", Ints>;

def TT_PreciseSqrtOp : TTOp<"precise_sqrt", [AllTypesMatch<["result", "source"]>]> {
  let arguments = (ins Floats:$source);
  let results = (outs Floats:$result);
  let assemblyFormat = "$source attr-dict `:` type($result)";
}

def TT_ClampFOp : TTOp<"clampf", [AllTypesMatch<["result", "source", "low", "high"]>]> {
  let arguments = (ins Floats:$source, Floats:$low, Floats:$high, NaNPropagation:$propagateNan);
  let results = (outs Floats:$result);
  let assemblyFormat = [{
    $source `,` $low `,` $high `` custom<NaNRule>($propagateNan) attr-dict `:` type($result)
  }];
}

def TT_AddPtrOp : TTOp<"addptr", [AllTypesMatch<["result", "pointer"]>, SameShapes]> {
  let arguments = (ins Addresses:$pointer, Ints:$offset);
  let results = (outs Addresses:$result);
  let assemblyFormat = "$pointer `,` $offset attr-dict `:` type($result) `,` type($offset)";
}

def TT_ExternOp : TTOp<"extern_elementwise", [SameShapes]> {
  let arguments = (ins Variadic<Lanes>:$values, StrAttr:$libname, StrAttr:$libpath,
                       StrAttr:$symbol, BoolAttr:$pure);
  let results = (outs Lanes:$result);
  let assemblyFormat = "$values attr-dict `:` functional-type($values, $result)";
}

def TT_InlineAsmOp : TTOp<"elementwise_inline_asm", [SameShapes]> {
  let arguments = (ins StrAttr:$asm_string, StrAttr:$constraints, BoolAttr:$pure,
                       ConfinedAttr<I32Attr, [IntPositive]>:$packed_element,
                       Variadic<Lanes>:$values);
  let results = (outs Variadic<Lanes>:$outputs);
  let assemblyFormat = "$asm_string attr-dict ($values^ `:` type($values))? `->` type($outputs)";
}

//===--- Shapes ------------------------------------------------------------------------------===//

def SameLanes : PredOpTrait<"all operands and results have one element type",
                            CPred<"hasOneElementType(getOperation())">>;

class Rearrangement<string name> : Conversion<name, Tile, Tile, [SameLanes]> {
  let hasVerifier = 1;
}

def TT_SplatOp : Conversion<"splat", Lane, Tile, [SameLanes]>;
def TT_BroadcastOp : Rearrangement<"broadcast">;

def TT_UnsplatOp : CheckedOp<"unsplat", [TypesMatchWith<"the result is an element of the operand",
                                                        "source", "result", "elementOf($_self)">]> {
  let arguments = (ins Tile:$source);
  let results = (outs Lane:$result);
  let assemblyFormat = "$source attr-dict `:` type($source)";
}

def TT_ExpandDimsOp : Rearrangement<"expand_dims"> {
  let arguments = (ins Tile:$source, I32Attr:$axis);
}

def TT_TransOp : Rearrangement<"trans"> {
  let arguments = (ins Tile:$source, DenseI32ArrayAttr:$order);
}

def TT_ReshapeOp : Rearrangement<"reshape"> {
  let arguments = (ins Tile:$source, UnitAttr:$allow_reorder, UnitAttr:$efficient_layout);
  let assemblyFormat = [{
    $source oilist(`allow_reorder` $allow_reorder | `efficient_layout` $efficient_layout)
    attr-dict `:` type($source) `->` type($result)
  }];
}

class Pairing<string name> : CheckedOp<name, [AllTypesMatch<["lhs", "rhs"]>, SameLanes]> {
  let arguments = (ins Tile:$lhs, Tile:$rhs);
  let results = (outs Tile:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` custom<Arrow>(type($lhs), type($result))";
}

def TT_CatOp : Pairing<"cat">;
def TT_JoinOp : Pairing<"join">;

def TT_SplitOp : CheckedOp<"split", [AllTypesMatch<["lhs", "rhs"]>, SameLanes]> {
  let arguments = (ins Tile:$source);
  let results = (outs Tile:$lhs, Tile:$rhs);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($lhs)";
}

def TT_GatherOp : CheckedOp<"gather"> {
  let arguments = (ins Tile:$source, IntTile:$indices, I32Attr:$axis, UnitAttr:$efficient_layout);
  let results = (outs Tile:$result);
  let assemblyFormat = "$source `[` $indices `]` attr-dict `:` functional-type(operands, results)";
}

def TT_HistogramOp : CheckedOp<"histogram", [Masks<"source">]> {
  let arguments = (ins IntTile:$source, Optional<Bools>:$mask);
  let results = (outs IntTile:$result);
  let assemblyFormat = "$source (`,` $mask^)? attr-dict `:` type($source) `->` type($result)";
}

//===--- Matrix products ---------------------------------------------------------------------===//

def TT_DotOp : CheckedOp<"dot", [AllTypesMatch<["result", "c"]>]> {
  let arguments = (ins NumberTile:$a, NumberTile:$b, NumberTile:$c,
                       DefaultValuedAttr<Precision, "Precision::IEEE">:$inputPrecision,
                       DefaultValuedAttr<I32Attr, "0">:$maxNumImpreciseAcc);
  let results = (outs NumberTile:$result);
  let assemblyFormat = [{
    $a `,` $b `,` $c (`,` `inputPrecision` `=` $inputPrecision^)? attr-dict
    `:` qualified(type($a)) `*` qualified(type($b)) `->` type($result)
  }];
}

def TT_DotScaledOp : CheckedOp<"dot_scaled", [AttrSizedOperandSegments, RequiredOperands<3>,
                                              AllTypesMatch<["result", "c"]>]> {
  let arguments = (ins NumberTile:$a, NumberTile:$b, FloatTile:$c,
                       Optional<NumberTile>:$a_scale, Optional<NumberTile>:$b_scale,
                       ScaledFormat:$a_elem_type, ScaledFormat:$b_elem_type, BoolAttr:$fastMath,
                       DefaultValuedAttr<BoolAttr, "true">:$lhs_k_pack,
                       DefaultValuedAttr<BoolAttr, "true">:$rhs_k_pack);
  let results = (outs FloatTile:$result);
  let assemblyFormat = [{
    custom<ScaledOperands>($a, $a_scale, $b, $b_scale, $c)
    `lhs` `=` $a_elem_type `rhs` `=` $b_elem_type attr-dict
    `:` type($a) (`,` type($a_scale)^)? `*` type($b) (`,` type($b_scale)^)? `->` type($result)
  }];
}

//===--- Ops with a body over scalars, which Triton prints in generic form -------------------===//

class WithBody<string name, dag attributes, Type output> : CheckedOp<name> {
  let arguments = !con((ins Variadic<Tile>:$sources), attributes);
  let results = (outs Variadic<output>:$outputs);
  let regions = (region MinSizedRegion<1>:$body);
  let hasRegionVerifier = 1;
}

def TT_ReduceOp : WithBody<"reduce", (ins I32Attr:$axis), Lanes>;
def TT_ScanOp : WithBody<"scan", (ins I32Attr:$axis, BoolAttr:$reverse), Tile>;
def TT_MapOp : WithBody<"map_elementwise", (ins ConfinedAttr<I32Attr, [IntPositive]>:$pack), Tile>;

def TT_ReduceReturnOp : CombinerExit<"reduce.return", "ReduceOp">;
def TT_ScanReturnOp : CombinerExit<"scan.return", "ScanOp">;
def TT_MapReturnOp : Exit<"map_elementwise.return", "MapOp">;

//===--- Memory ------------------------------------------------------------------------------===//

// Keywords up to Triton 3.8, one attribute after that.
defvar cacheHints = (ins DefaultValuedAttr<Caching, "Caching::None">:$cache,
                         DefaultValuedAttr<Eviction, "Eviction::Normal">:$evict,
                         OptionalAttr<AnyAttr>:$cachePolicy);
class WithCacheHints<string before, string after> {
  string text = before # " oilist(`cacheModifier` `=` $cache | `evictionPolicy` `=` $evict) " # after;
}
defvar boundary = (ins DefaultValuedAttr<DenseI32ArrayAttr, "::llvm::ArrayRef<int32_t>{}">:$boundaryCheck);

def TT_LoadOp : CheckedOp<"load", [AttrSizedOperandSegments, RequiredOperands<1>,
                                   PointsTo<"pointer", "result">, Masks<"pointer">,
                                   PointsTo<"pointer", "other">]> {
  let arguments = !con((ins AddressesOrBlock:$pointer, Optional<Bools>:$mask,
                            Optional<Lanes>:$other, OptionalAttr<Padding>:$padding,
                            DefaultValuedAttr<BoolAttr, "false">:$isVolatile),
                       boundary, cacheHints);
  let results = (outs Lanes:$result);
  let assemblyFormat = WithCacheHints<"$pointer (`,` $mask^)? (`,` $other^)?",
      "attr-dict `:` custom<AccessType>(ref($pointer), type($pointer))">.text;
}

def TT_StoreOp : CheckedOp<"store", [PointsTo<"pointer", "value">, Masks<"pointer">]> {
  let arguments = !con((ins AddressesOrBlock:$pointer, Lanes:$value, Optional<Bools>:$mask),
                       boundary, cacheHints);
  let assemblyFormat = WithCacheHints<"$pointer `,` $value (`,` $mask^)?",
      "attr-dict `:` custom<AccessType>(ref($pointer), type($pointer))">.text;
}

class Atomic<string name, dag inputs, list<Trait> traits> : TTOp<name, traits> {
  let arguments = !con((ins Addresses:$pointer), inputs, (ins Ordering:$sem, Scope:$scope));
}

def TT_AtomicRMWOp : Atomic<"atomic_rmw",
    (ins Numbers:$value, Optional<Bools>:$mask, Update:$atomic_rmw_op),
    [PointsTo<"pointer", "value">, PointsTo<"pointer", "result">, Masks<"pointer">]> {
  let results = (outs Numbers:$result);
  let hasVerifier = 1;
  let assemblyFormat = [{
    $atomic_rmw_op `,` $sem `,` $scope `,` $pointer `,` $value (`,` $mask^)? attr-dict
    `:` functional-type(operands, results)
  }];
}

def TT_AtomicCASOp : Atomic<"atomic_cas", (ins Numbers:$expected, Numbers:$value),
    [PointsTo<"pointer", "expected">, PointsTo<"pointer", "value">, PointsTo<"pointer", "result">]> {
  let results = (outs Numbers:$result);
  let assemblyFormat = [{
    $sem `,` $scope `,` $pointer `,` $expected `,` $value attr-dict
    `:` functional-type(operands, results)
  }];
}

def TT_AtomicLoadOp : Atomic<"atomic_load", (ins Optional<Bools>:$mask),
    [PointsTo<"pointer", "result">, Masks<"pointer">]> {
  let results = (outs Lanes:$result);
  let assemblyFormat = [{
    $sem `,` $scope `,` $pointer (`,` $mask^)? attr-dict `:` functional-type(operands, results)
  }];
}

def TT_AtomicStoreOp : Atomic<"atomic_store", (ins Lanes:$value, Optional<Bools>:$mask),
    [PointsTo<"pointer", "value">, Masks<"pointer">]> {
  let assemblyFormat = [{
    $sem `,` $scope `,` $pointer `,` $value (`,` $mask^)? attr-dict `:` type($pointer)
  }];
}

def TT_AtomicPollOp : Atomic<"atomic_poll", (ins Ints:$expected, Optional<I64>:$timeout),
    [PointsTo<"pointer", "expected">,
     TypesMatchWith<"the result has the pointer's shape", "pointer", "result", "maskFor($_self)">]> {
  let results = (outs Bools:$result);
  let assemblyFormat = [{
    $sem `,` $scope `,` $pointer `,` $expected (`timeout` $timeout^)? attr-dict
    `:` type($pointer) `,` type($expected) `->` type($result)
  }];
}

class Marker<string name> : TTOp<name> {
  let assemblyFormat = "attr-dict";
}

def TT_GridWaitOp : Marker<"grid_dependency_wait">;
def TT_GridLaunchOp : Marker<"grid_dependency_launch_dependents">;

//===--- Block pointers and descriptors ------------------------------------------------------===//

def TT_MakeBlockPointerOp : CheckedOp<"make_tensor_ptr", [SameVariadicOperandSize,
    TypesMatchWith<"the base points to the block's elements", "result", "base", "baseOf($_self)">]> {
  let arguments = (ins Address:$base, Variadic<I64>:$shape, Variadic<I64>:$strides,
                       Variadic<I32>:$offsets, DenseI32ArrayAttr:$order);
  let results = (outs BlockPointer:$result);
  let assemblyFormat = [{
    $base `,` `[` $shape `]` `,` `[` $strides `]` `,` `[` $offsets `]` attr-dict `:` type($result)
  }];
}

def TT_AdvanceOp : CheckedOp<"advance", [AllTypesMatch<["result", "pointer"]>]> {
  let arguments = (ins BlockPointer:$pointer, Variadic<I32>:$offsets);
  let results = (outs BlockPointer:$result);
  let assemblyFormat = "$pointer `,` `[` $offsets `]` attr-dict `:` type($result)";
}

def TT_MakeDescriptorOp : CheckedOp<"make_tensor_descriptor", [SameVariadicOperandSize]> {
  let arguments = (ins Address:$base, Variadic<I32>:$shape, Variadic<I64>:$strides,
                       DefaultValuedAttr<Padding, "Padding::Zero">:$padding);
  let results = (outs Descriptor:$result);
  let assemblyFormat = [{
    $base `,` `[` $shape `]` `,` `[` $strides `]` attr-dict `:` type($base) `,` type($result)
  }];
}

def TT_DescriptorLoadOp : CheckedOp<"descriptor_load"> {
  let arguments = !con((ins Descriptor:$descriptor, Variadic<I32>:$offsets), cacheHints);
  let results = (outs NumberTile:$result);
  let assemblyFormat = WithCacheHints<"$descriptor `[` $offsets `]`",
      "attr-dict `:` qualified(type($descriptor)) `->` type($result)">.text;
}

class DescriptorWrite<string name, dag attributes, string prefix> : CheckedOp<name> {
  let arguments = !con((ins Descriptor:$descriptor, NumberTile:$value, Variadic<I32>:$offsets),
                       attributes);
  let assemblyFormat = prefix # [{
    $descriptor `[` $offsets `]` `,` $value attr-dict
    `:` qualified(type($descriptor)) `,` type($value)
  }];
}

def TT_DescriptorStoreOp : DescriptorWrite<"descriptor_store", (ins), "">;
def TT_DescriptorReduceOp : DescriptorWrite<"descriptor_reduce", (ins BlockUpdate:$kind), "$kind `,`">;

defvar rowsOfDescriptor = (ins Descriptor:$descriptor, TileOf<[I16, I32], "i16 or i32">:$rows,
                               I32:$column);

def TT_DescriptorGatherOp : CheckedOp<"descriptor_gather"> {
  let arguments = rowsOfDescriptor;
  let results = (outs NumberTile:$result);
  let assemblyFormat = [{
    $descriptor `[` $rows `,` $column `]` attr-dict `:` functional-type(operands, results)
  }];
}

def TT_DescriptorScatterOp : CheckedOp<"descriptor_scatter"> {
  let arguments = !con(rowsOfDescriptor, (ins NumberTile:$value));
  let assemblyFormat = [{
    $descriptor `[` $rows `,` $column `]` `,` $value attr-dict `:` type(operands)
  }];
}

//===--- Debugging ---------------------------------------------------------------------------===//

def TT_PrintOp : CheckedOp<"print"> {
  let arguments = (ins StrAttr:$prefix, BoolAttr:$hex, Variadic<Lanes>:$values,
                       DenseI32ArrayAttr:$isSigned);
  let assemblyFormat = "$prefix attr-dict (`:` $values^ `:` type($values))?";
}

def TT_AssertOp : TTOp<"assert"> {
  // Up to Triton 3.1 the op also says where in the source it stands.
  let arguments = (ins Bools:$condition, StrAttr:$message, OptionalAttr<StrAttr>:$file,
                       OptionalAttr<StrAttr>:$func, OptionalAttr<I32Attr>:$line);
  let assemblyFormat = [{
    $condition `,` $message (`,` $file^ `,` $func `,` $line)? attr-dict `:` type($condition)
  }];
}
