// The few ops of other dialects that TTIR holds.

include "mlir/IR/OpBase.td"

class Foreign<string dialect> : Dialect {
  let name = dialect;
  let cppNamespace = "::tilecheck::tt";
}

def GPU : Foreign<"gpu">;
def TTG : Foreign<"ttg">;
def LLVM : Foreign<"llvm">;

def GPU_BarrierOp : Op<GPU, "barrier"> {
  let assemblyFormat = "attr-dict";
}

def TTG_SpaceBarrierOp : Op<TTG, "barrier"> {
  let arguments = (ins I32Attr:$addrSpace);
  let assemblyFormat = "custom<Spaces>($addrSpace) attr-dict";
  let extraClassDeclaration = "bool ordersGlobalMemory();";
}

def LLVM_AssumeOp : Op<LLVM, "intr.assume"> {
  let arguments = (ins I1:$condition, OptionalAttr<DenseI32ArrayAttr>:$op_bundle_sizes);
  let assemblyFormat = "$condition `:` type($condition) attr-dict";
}
