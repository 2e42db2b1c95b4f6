// The `tt` dialect, its two types, and the constraints that its ops put on values.
#ifndef TILECHECK_TYPES_TD
#define TILECHECK_TYPES_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def TT : Dialect {
  let name = "tt";
  let cppNamespace = "::tilecheck::tt";
}

def Pointer : TypeDef<TT, "Pointer"> {
  let mnemonic = "ptr";
  let summary = "an address, or a block pointer if it points to a tensor";
  let parameters = (ins "::mlir::Type":$pointee, "int":$addressSpace);
  let hasCustomAssemblyFormat = 1;
}

def Descriptor : TypeDef<TT, "Descriptor"> {
  let mnemonic = "tensordesc";
  let summary = "a tensor descriptor";
  // Unlike those of other tensors, the block's integers say whether they are signed.
  let parameters = (ins "::mlir::RankedTensorType":$block);
  let hasCustomAssemblyFormat = 1;
}

def Address : Type<CPred<"::tilecheck::tt::isAddress($_self)">, "a pointer",
                   "::tilecheck::tt::PointerType">;
def BlockPointer : Type<CPred<"::tilecheck::tt::blockOf($_self) && "
                              "::llvm::isa<::tilecheck::tt::PointerType>($_self)">,
                        "a block pointer", "::tilecheck::tt::PointerType">;
// A type of a dialect that we do not know is valid here, and unsupported when it comes to be run.
def Unknown : Type<CPred<"::llvm::isa<::mlir::OpaqueType>($_self)">, "an unknown type">;

def Lane : AnyTypeOf<[AnySignlessInteger, Index, AnyFloat, Address, Unknown], "a number or a pointer">;

class TileOf<list<Type> lanes, string what>
    : Type<RankedTensorOf<lanes>.predicate, "a tensor of " # what, "::mlir::RankedTensorType">;
class LanesOf<list<Type> lanes, string what>
    : AnyTypeOf<lanes # [RankedTensorOf<lanes>], what # ", alone or in a tensor">;

def Tile : TileOf<[Lane], "numbers or pointers">;
def IntTile : TileOf<[AnySignlessInteger], "integers">;
def FloatTile : TileOf<[AnyFloat], "floats">;
def NumberTile : TileOf<[AnySignlessInteger, AnyFloat], "numbers">;

def Lanes : LanesOf<[Lane], "a number or a pointer">;
def Bools : LanesOf<[I1], "i1">;
def Ints : LanesOf<[AnySignlessInteger], "an integer">;
def Longs : LanesOf<[I64], "i64">;
def Floats : LanesOf<[AnyFloat], "a float">;
def Numbers : LanesOf<[AnySignlessInteger, AnyFloat], "a number">;
def Addresses : LanesOf<[Address], "a pointer">;
def AddressesOrBlock : AnyTypeOf<[Addresses, BlockPointer],
                                 "a pointer, a tensor of pointers or a block pointer">;

#endif
