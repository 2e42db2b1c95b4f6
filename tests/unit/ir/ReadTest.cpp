// What the reader accepts and refuses.
#include "ir/module/Print.h"
#include "tests/unit/ir/Kernels.h"

namespace tilecheck {
namespace {

using enum Failure::Kind;

/// One op in generic form, on poison operands of the given types.
struct BrokenOp {
  std::string name;
  std::vector<std::string> operands;
  std::string results;
  std::string rest;
  std::string complaint;
};

std::string textOf(const BrokenOp &op) {
  std::string definitions;
  std::string values;
  std::string types;
  for (size_t i = 0; i < op.operands.size(); ++i) {
    definitions += concat("%v", i, " = ub.poison : ", op.operands[i], " ");
    values += concat(i ? ", " : "", "%v", i);
    types += concat(i ? ", " : "", op.operands[i]);
  }
  return kernel("", concat(definitions, "\n\"tt.", op.name, "\"(", values, ") ", op.rest, " : (",
                           types, ") -> (", op.results, ") loc(\"k.py\":1:1)"));
}

std::string f32(std::string_view shape) { return concat("tensor<", shape, "xf32>"); }
std::string i32(std::string_view shape) { return concat("tensor<", shape, "xi32>"); }
std::string i8(std::string_view shape) { return concat("tensor<", shape, "xi8>"); }

void expectBroken(const std::vector<BrokenOp> &ops) {
  for (const BrokenOp &op : ops)
    EXPECT_EQ(expectRefusal(textOf(op), Error, op.complaint).place.text(), "k.ttir:3:1")
        << textOf(op);
}

TEST(Verify, Shapes) {
  expectBroken({
      {"make_range", {}, i32("4"), "{start = 0 : i32, end = 8 : i32}", "of shape 8"},
      {"splat", {"f16"}, f32("4"), "", "one element type"},
      {"splat", {f32("1")}, f32("4"), "", "a number or a pointer"},
      {"unsplat", {f32("2")}, "f32", "", "one element"},
      {"broadcast", {f32("2x1")}, f32("4x4"), "", "cannot stretch a dimension of 2 to 4"},
      {"broadcast", {f32("1")}, f32("4x4"), "", "rank"},
      {"expand_dims", {f32("4")}, f32("4x1"), "{axis = 2 : i32}", "axis 2"},
      {"expand_dims", {f32("4")}, f32("4x1"), "{axis = 0 : i32}", "of shape 1x4"},
      {"reshape", {f32("4")}, f32("2x4"), "", "number of elements"},
      {"trans", {f32("2x2")}, f32("2x2"), "{order = array<i32: 1, 1>}", "each dimension once"},
      {"trans", {f32("2x2")}, f32("2x2"), "{order = array<i32: 0>}", "each dimension once"},
      {"trans", {f32("2x4")}, f32("2x4"), "{order = array<i32: 1, 0>}", "of shape 4x2"},
      {"cat", {f32("4"), f32("4")}, f32("4"), "", "as many elements"},
      {"join", {f32("4"), f32("4")}, f32("2x4"), "", "of shape 4x2"},
      {"split", {f32("4x4")}, f32("4") + "," + f32("4"), "", "of shape 4x2"},
      {"gather", {f32("4x4"), i32("4")}, f32("4"), "{axis = 0 : i32}", "source's rank"},
      {"gather", {f32("4x4"), i32("2x8")}, f32("2x8"), "{axis = 0 : i32}", "of shape 2x4"},
      {"gather", {f32("4"), i32("4")}, f32("4"), "{axis = -1 : i32}", "axis -1"},
      {"histogram", {i32("4"), "tensor<2xi1>"}, i32("4"), "", "mask"},
      {"histogram", {i32("4")}, i32("2x2"), "", "rank 1"},
      {"bitcast", {"f16"}, "i32", "", "one width"},
      {"bitcast", {"i64"}, "!tt.ptr<f32>", "", "a pointer and a number"},
      {"fp_to_fp", {f32("4")}, "tensor<8xf16>", "", "one shape"},
      {"print", {"i32"}, "", "{prefix = \"\", hex = false, isSigned = array<i32>}", "isSigned"},
  });
}

TEST(Verify, Products) {
  auto scaled = [](std::string_view segments) {
    return concat("<{a_elem_type = 4 : i32, b_elem_type = 4 : i32, fastMath = false, "
                  "operandSegmentSizes = array<i32: ",
                  segments, ">}>");
  };
  std::string c = f32("2x4");
  expectBroken({
      {"dot", {f32("2x8"), f32("4x4"), c}, c, "", "rows of 8 by columns of 4"},
      {"dot", {f32("4x8"), f32("8x4"), c}, c, "", "of shape 4x4"},
      {"dot", {f32("8"), f32("8"), c}, c, "", "rank 2"},
      {"dot", {f32("2x2x2"), f32("4x2x2"), f32("2x2x2")}, f32("2x2x2"), "", "batch"},
      {"dot", {i8("2x8"), i8("8x4"), c}, c, "", "integers and floats"},
      {"dot", {"tensor<2x8xf16>", f32("8x4"), c}, c, "", "one width"},
      {"dot_scaled", {f32("2x8"), i8("8x4"), c}, c, scaled("1, 1, 1, 0, 0"), "cannot hold"},
      {"dot_scaled", {i8("2x8"), i8("8x4"), c}, c, scaled("3, 0, 0, 0, 0"), "operand"},
      {"dot_scaled", {i8("2x8"), i8("8x4"), c, i8("2x3")}, c, scaled("1, 1, 1, 1, 0"), "3 scales"},
      {"dot_scaled", {i8("2x8"), i8("8x4"), c, i8("1x4")}, c, scaled("1, 1, 1, 0, 1"), "4x4"},
  });
}

TEST(Verify, Bodies) {
  auto body = [](std::string_view op, std::string_view attributes) {
    return concat("<{", attributes, "}> ({^b(%a: f32, %b: f32): tt.", op, ".return %a : f32})");
  };
  std::string sum = body("reduce", "axis = 0 : i32");
  expectBroken({
      {"reduce", {}, "", sum, "at least one operand"},
      {"reduce", {f32("4")}, "f32", body("reduce", "axis = 1 : i32"), "axis 1"},
      {"reduce", {f32("4x2")}, f32("4"), sum, "of shape 2"},
      {"reduce", {f32("4"), f32("8")}, "f32, f32", sum, "every operand"},
      {"reduce", {f32("4")}, "f16", sum, "results with elements"},
      {"reduce", {i32("4")}, "i32", sum, "a combiner with arguments"},
      {"scan", {f32("4")}, f32("2"), body("scan", "axis = 0 : i32, reverse = true"), "shape 4"},
      {"map_elementwise", {f32("3")}, f32("3"), body("map_elementwise", "pack = 2 : i32"), "packs"},
      {"map_elementwise",
       {f32("4")},
       f32("4"),
       body("map_elementwise", "pack = 1 : i32"),
       "`pack`"},
  });
  expectRefusal(
      textOf({"map_elementwise", {f32("4")}, f32("4"), body("map_elementwise", "pack = 2 : i32")}),
      Error, "needs operands of type");
}

TEST(Verify, Memory) {
  std::string pointers = "tensor<4x!tt.ptr<f32>>";
  std::string block = "!tt.ptr<tensor<4x4xf32>>";
  std::string descriptor = "!tt.tensordesc<4x4xf32>";
  auto update = [](int kind) {
    return concat("{atomic_rmw_op = ", kind, " : i32, sem = 1 : i32, scope = 1 : i32}");
  };
  expectBroken({
      {"addptr", {pointers, i32("8")}, pointers, "", "one shape"},
      {"load", {pointers}, f32("8"), "<{operandSegmentSizes = array<i32: 1, 0, 0>}>", "pointed to"},
      {"load", {"i1"}, "i1", "<{operandSegmentSizes = array<i32: 0, 1, 0>}>", "is missing"},
      {"load",
       {pointers, f32("4")},
       f32("4"),
       "<{operandSegmentSizes = array<i32: 1, 0, 1>}>",
       "only with a mask"},
      {"store", {pointers, i32("4")}, "", "", "pointed to"},
      {"store", {pointers, f32("4"), "tensor<8xi1>"}, "", "", "mask"},
      {"store", {block, f32("4x4")}, "", "{boundaryCheck = array<i32: 2>}", "axis 2"},
      {"atomic_rmw", {pointers, f32("4")}, f32("4"), update(3), "cannot apply `xor`"},
      {"advance", {block, "i32"}, block, "", "2 dimensions"},
      {"make_tensor_ptr",
       {"!tt.ptr<f32>", "i64", "i64", "i32"},
       block,
       "{order = array<i32: 0>}",
       "2 dimensions"},
      {"make_tensor_descriptor", {"!tt.ptr<f32>", "i32", "i64"}, descriptor, "", "2 dimensions"},
      {"make_tensor_descriptor",
       {"!tt.ptr<i8>", "i32", "i64"},
       "!tt.tensordesc<16xsi8>",
       "{padding = 2 : i32}",
       "only floats"},
      {"descriptor_load", {descriptor, "i32"}, f32("4x4"), "", "2 dimensions"},
      {"descriptor_load", {descriptor, "i32", "i32"}, f32("4x8"), "", "of shape 4x4"},
      {"descriptor_store", {descriptor, i32("4x4"), "i32", "i32"}, "", "", "elements of type"},
      {"descriptor_gather", {descriptor, i32("8"), "i32"}, f32("8x4"), "", "one row"},
  });
}

TEST(Verify, Functions) {
  std::string callee = "tt.func private @f(%x: i32) -> i32 { tt.return %x : i32 }\n";
  expectRefusal(kernel("", "tt.call @f() : () -> ()"), Error, "does not define");
  expectRefusal(callee + kernel("%x: f32", "tt.call @f(%x) : (f32) -> i32"), Error, "operands");
  expectRefusal(callee + kernel("%x: i32", "tt.call @f(%x) : (i32) -> ()"), Error, "results");
  expectRefusal("tt.func @k() -> i32 { tt.return }", Error, "needs operands of type");
  expectRefusal(kernel("", "%a = arith.addi %b, %b : i32\n%b = ub.poison : i32"), Error,
                "does not dominate");
}

TEST(Read, FindsTheKernel) {
  std::string two = "tt.func @a() { tt.return }\ntt.func @b() { tt.return }";
  expectRefusal(two, Error, "several kernels; name one as the entry: a, b");
  EXPECT_EQ(planKernel({.text = two, .path = "k.ttir", .entry = "b"})->signature.name, "b");
  EXPECT_THAT(planKernel({.text = two, .path = "k.ttir", .entry = "c"}).failure().message,
              testing::HasSubstr("no function"));
  expectRefusal("", Error, "no kernel");
  expectRefusal("module { tt.func @a() { tt.return } }\nmodule {}", Error, "not alone");
  expectRefusal("tt.func private @f()\n" + kernel("", "tt.call @f() : () -> ()"), Inconclusive,
                "no body");
}

TEST(Read, TextAsPeopleSaveIt) {
  std::string plain = kernel("%n: i32", "  %x = arith.addi %n, %n : i32");
  std::string windows = "\xEF\xBB\xBF";
  std::string pasted;
  std::string utf16 = "\xFF\xFE";
  for (char c : plain) {
    windows += c == '\n' ? "\r\n" : std::string(1, c);
    pasted += c == ' ' ? "\u00a0" : std::string(1, c);
    utf16 += {c, '\0'};
  }
  for (const std::string &text : {plain, windows, pasted, utf16}) {
    Result<Plan> result = plan(text);
    ASSERT_TRUE(result) << result.failure().summary();
    EXPECT_EQ(result->sites[result->code[0].site].ir.text(), "k.ttir:2:8");
  }
}

TEST(Read, RefusesWhatIsNotIR) {
  expectRefusal("ML\xEFR\x01", Error, "bytecode");
  expectRefusal(std::string_view("\177ELF\0\0\0", 7), Error, "binary");
  expectRefusal(kernel("", "gpu.barrier {a = array<index: 1>}"), Error, "expected an array");
  expectRefusal("import triton\n", Error, "expected an op");
  expectRefusal("\"builtin.module\"() {a = @x} : () -> ()", Error, "region");
}

TEST(Read, EveryTruncationIsAnError) {
  std::string text = "module {\n" + kernel("%p: !tt.ptr<f32> {tt.divisibility = 16 : i32}",
                                           "%x = tt.load %p : !tt.ptr<f32> loc(\"a\\\"b\":1:2)");
  ASSERT_TRUE(plan(text + "}"));
  for (size_t size = 0; size < text.size(); ++size) {
    Result<Plan> result = plan(std::string_view(text).substr(0, size));
    ASSERT_FALSE(result);
    EXPECT_EQ(result.failure().kind, Error) << size << ": " << result.failure().summary();
  }
}

TEST(Read, ShowsThePartOfALongLineThatIsWrong) {
  std::string line = repeated("gpu.barrier ", 500) + "llvm.intr.assume %nowhere : i1 // \x1b";
  Failure failure = expectRefusal(kernel("", line), Error, "undeclared SSA value");
  size_t lineEnd = failure.detail.find('\n');
  ASSERT_LT(lineEnd, 200U);
  EXPECT_EQ(failure.detail[failure.detail.size() - lineEnd - 2], '%');
  EXPECT_EQ(failure.detail.find('\x1b'), std::string::npos);
}

TEST(Read, NamesWhatItDoesNotKnow) {
  for (std::string op : {"tt.novel", "ttg.novel", "arith.novel", "math.novel", "novel.op"}) {
    expectRefusal(kernel("", op + " : i32"), Inconclusive, "unsupported op `" + op + "`");
    expectRefusal(kernel("", "\"" + op + "\"() : () -> ()"), Inconclusive, "op `" + op + "`");
  }
  for (std::string type :
       {"!tt.novel<4>", "!novel.type", "i4", "f80", "vector<4xf32>", "si32", "tensor<f32>",
        "!tt.ptr<i128>", "tensor<2x!tt.tensordesc<tensor<4xf32>>>"})
    expectRefusal(kernel("", "%x = ub.poison : " + type), Inconclusive, "type `" + type + "`");
  expectRefusal(kernel("%x: f32", "%y = arith.addf %x, %x fastmath<fast> : f32"), Inconclusive,
                "fastmath");
  expectRefusal(kernel("%x: tensor<4xf32>", ""), Inconclusive, "parameter `x`");
  expectRefusal(kernel("%d: !tt.tensordesc<4xf32>, %n: i32", ""), Inconclusive, "followed by");
}

TEST(Read, KeepsUnknownThingsThatDoNotRun) {
  EXPECT_TRUE(plan("tt.func private @f(%x: !ttg.novel<3>) { \"tt.novel\"(%x) : (!ttg.novel<3>) -> "
                   "() tt.return }" +
                   kernel("", "gpu.barrier {a = #tt.novel<{b = [1]}>, c = #other.thing}")));
}

TEST(Limits, Tensors) {
  auto poison = [](const std::string &type) { return kernel("", "%x = ub.poison : " + type); };
  EXPECT_TRUE(plan(poison(f32("1024x1024"))));
  EXPECT_TRUE(plan(poison(f32(repeated("1x", 30) + "3"))));
  expectRefusal(poison(f32("1024 x 1025")), Inconclusive, "1048576 elements");
  expectRefusal(poison(f32("4294967296x4294967296")), Inconclusive, "1048576 elements");
  expectRefusal(poison("!tt.tensordesc<2048x1024xf32>"), Inconclusive, "1048576 elements");
  expectRefusal(poison(f32(repeated("1x", 31) + "3")), Inconclusive, "31 dimensions");
  expectRefusal(poison(f32("4x0")), Inconclusive, "no elements");
  expectRefusal(poison(f32("4x?")), Inconclusive, "dynamic");
  expectRefusal(poison(f32("*")), Inconclusive, "dynamic");
  // MLIR takes a comment between any two tokens.
  expectRefusal(poison(f32("4x // a comment\n0")), Inconclusive, "no elements");
  EXPECT_TRUE(plan(kernel("", "%x = arith.constant dense<0x7F800000> : tensor<4xf32>")));
}

TEST(Limits, Numbers) {
  expectRefusal(kernel("", "%x = arith.constant " + repeated("9", 100'000) + " : i32"),
                Inconclusive, "400 digits");
}

TEST(Limits, Nesting) {
  auto nested = [](std::string_view open, std::string_view core, std::string_view close,
                   size_t depth) {
    return concat(repeated(open, depth), core, repeated(close, depth));
  };
  EXPECT_TRUE(plan(kernel("%c: i1", nested("scf.if %c {", "", "}", 190))));
  for (const std::string &body : {
           nested("scf.if %c {", "", "}", 100'000),
           "%x = ub.poison : " + nested("!tt.ptr<", "f32", ">", 100'000),
           "%x = ub.poison : " + nested("tuple<() -> ", "f32", ">", 100'000),
           "gpu.barrier {a = " + nested("[", "", "]", 100'000) + "}",
           "gpu.barrier loc(" + nested("\"a\"(", "unknown", ")", 100'000) + ")",
       })
    expectRefusal(kernel("%c: i1", body), Inconclusive, "nested deeper");
}

TEST(Limits, Aliases) {
  auto chain = [](size_t length, bool doubles) {
    std::string text = "#a0 = loc(\"k.py\":1:1)\n";
    for (size_t i = 1; i <= length; ++i)
      text += concat("#a", i, " = loc(callsite(#a", doubles ? i - 1 : 0, " at #a", i - 1, "))\n");
    return text + kernel("", concat("gpu.barrier loc(#a", length, ")"));
  };
  EXPECT_TRUE(plan(chain(80, false)));
  expectRefusal(chain(100'000, false), Inconclusive, "nested deeper");
  expectRefusal(chain(60, true), Inconclusive, "an alias stands for more");
}

TEST(Limits, Inlining) {
  auto chain = [](size_t length, size_t calls) {
    std::string text = "tt.func private @f0() { tt.return }\n";
    for (size_t i = 1; i <= length; ++i)
      text +=
          concat("tt.func private @f", i, "() {",
                 repeated(concat(" tt.call @f", i - 1, "() : () -> ()"), calls), " tt.return }\n");
    return text + kernel("", concat("tt.call @f", length, "() : () -> ()"));
  };
  EXPECT_TRUE(plan(chain(190, 1)));
  expectRefusal(chain(5000, 1), Inconclusive, "nested deeper");
  expectRefusal(chain(100, 2), Inconclusive, "limit of 500000 ops");
  expectRefusal(kernel("", "tt.call @k() : () -> ()"), Inconclusive, "recursion");
}

TEST(Limits, Text) {
  expectRefusal(std::string((size_t{64} << 20) + 1, ' '), Inconclusive, "64 MiB");
  expectRefusal(kernel("", "llvm.intr.assume %x#4000000000 : i1"), Inconclusive, "4096 results");
}

TEST(Printing, ABarrierIsRespelledForTheReleasesWhoseFrontendHasAnother) {
  const char *text = "tt.func @k() { gpu.barrier tt.return }";
  EXPECT_FALSE(needsPrinting(text, "cuda:90", {3, 6}));
  EXPECT_TRUE(needsPrinting(text, "cuda:90", {3, 7}));
  EXPECT_FALSE(needsPrinting("tt.func @k() { ttg.barrier all tt.return }", "cuda:90", {3, 7}));
}

} // namespace
} // namespace tilecheck
