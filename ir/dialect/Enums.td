// The keywords of `tt` ops, with the numbers that stand for them in generic form.
#ifndef TILECHECK_ENUMS_TD
#define TILECHECK_ENUMS_TD

include "mlir/IR/EnumAttr.td"

class Case<string symbol, int value, string keyword = !tolower(symbol)>
    : I32EnumAttrCase<symbol, value, keyword>;

class Keywords<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::tilecheck::tt";
}

def GridAxis : Keywords<"GridAxis", "an axis of the grid",
  [Case<"X", 0>, Case<"Y", 1>, Case<"Z", 2>]>;

def Caching : Keywords<"Caching", "a cache modifier",
  [Case<"None", 1>, Case<"CA", 2>, Case<"CG", 3>, Case<"WB", 4>, Case<"CS", 5>, Case<"WT", 6>,
   Case<"CV", 7>]>;

def Eviction : Keywords<"Eviction", "an eviction policy",
  [Case<"Normal", 1, "evict_normal">, Case<"First", 2, "evict_first">,
   Case<"Last", 3, "evict_last">]>;

def Padding : Keywords<"Padding", "a padding value", [Case<"Zero", 1>, Case<"NaN", 2>]>;

def Ordering : Keywords<"Ordering", "a memory ordering",
  [Case<"Relaxed", 1>, Case<"Acquire", 2>, Case<"Release", 3>,
   Case<"AcquireRelease", 4, "acq_rel">]>;

def Scope : Keywords<"Scope", "a memory scope", [Case<"GPU", 1>, Case<"CTA", 2>, Case<"Sys", 3>]>;

def Update : Keywords<"Update", "an atomic update",
  [Case<"And", 1>, Case<"Or", 2>, Case<"Xor", 3>, Case<"Add", 4>, Case<"FAdd", 5>, Case<"Max", 6>,
   Case<"Min", 7>, Case<"UMax", 8>, Case<"UMin", 9>, Case<"Exch", 10>]>;

def BlockUpdate : Keywords<"BlockUpdate", "an update through a descriptor",
  [Case<"Add", 1>, Case<"Min", 2>, Case<"Max", 3>, Case<"Inc", 4>, Case<"Dec", 5>, Case<"And", 6>,
   Case<"Or", 7>, Case<"Xor", 8>]>;

def RoundingMode : Keywords<"RoundingMode", "a rounding mode", [Case<"RTZ", 0>, Case<"RTNE", 1>]>;

def NaNPropagation : Keywords<"NaNPropagation", "a rule for NaN",
  [Case<"None", 0>, Case<"All", 65535>]>;

def Precision : Keywords<"Precision", "an input precision",
  [Case<"TF32", 0>, Case<"TF32x3", 1>, Case<"IEEE", 2>, Case<"BF16x3", 3>, Case<"BF16x6", 4>]>;

def ScaledFormat : Keywords<"ScaledFormat", "a format of a scaled operand",
  [Case<"E4M3", 0>, Case<"E5M2", 1>, Case<"E2M3", 2>, Case<"E3M2", 3>, Case<"E2M1", 4>,
   Case<"BF16", 5>, Case<"FP16", 6>]>;

#endif
