// The dialects of TTGIR, with their types and attributes.
#ifndef TILECHECK_GPU_TYPES_TD
#define TILECHECK_GPU_TYPES_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

class GpuDialect<string dialect> : Dialect {
  let name = dialect;
  let cppNamespace = "::tilecheck::" # dialect;
}

def TTG : GpuDialect<"ttg">;
def TTNG : GpuDialect<"ttng">;
def NVWS : GpuDialect<"nvws">;
def AMDG : GpuDialect<"amdg">;
def ROCDL : GpuDialect<"rocdl">;

//===--- Attributes --------------------------------------------------------------------------===//

// Layouts do not change what a kernel computes, and every release adds kinds and fields. So one
// class holds them all, by name. Layouts.cpp has their syntax.
class LayoutOf<Dialect dialect> : AttrDef<dialect, "Layout"> {
  let attrName = dialect.name # ".layout";
  let summary = "where the elements of a tensor or a buffer are kept";
  let parameters = (ins StringRefParameter<"such as `blocked`">:$kind,
                        "::mlir::DictionaryAttr":$fields);
}

def TTG_Layout : LayoutOf<TTG>;
def TTNG_Layout : LayoutOf<TTNG>;

def SharedMemory : AttrDef<TTG, "SharedMemory"> {
  let mnemonic = "shared_memory";
}

def TensorMemory : AttrDef<TTNG, "TensorMemory"> {
  let mnemonic = "tensor_memory";
}

//===--- Types -------------------------------------------------------------------------------===//

def MemDesc : TypeDef<TTG, "MemDesc"> {
  let mnemonic = "memdesc";
  let summary = "a buffer in shared or tensor memory";
  // `allocShape` ends in the sizes of the buffer that this one is a slice of.
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape, "::mlir::Type":$elementType,
                        "::mlir::Attribute":$layout, "::mlir::Attribute":$space,
                        "bool":$isMutable, ArrayRefParameter<"int64_t">:$allocShape);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    size_t getRank() const { return getShape().size(); }
    bool isInSharedMemory() const;
    bool isInTensorMemory() const;
  }];
}

def AsyncToken : TypeDef<TTG, "AsyncToken"> {
  let mnemonic = "async.token";
  let summary = "a token";
}

def Im2ColDescriptor : TypeDef<TTNG, "Im2ColDescriptor"> {
  let mnemonic = "tensordesc_im2col";
  let summary = "a descriptor for convolutions";
  let parameters = (ins "::mlir::RankedTensorType":$block);
  let hasCustomAssemblyFormat = 1;
}

def Aref : TypeDef<NVWS, "Aref"> {
  let mnemonic = "aref";
  let summary = "a channel between warp groups";
  let parameters = (ins ArrayRefParameter<"::mlir::Type">:$buffers);
  let assemblyFormat = "`<` `[` $buffers `]` `>`";
}

def ChannelToken : TypeDef<NVWS, "Token"> {
  let mnemonic = "token";
  let summary = "a slot of a channel between warp groups";
}

#endif
