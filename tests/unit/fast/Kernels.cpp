#include "tests/unit/fast/Kernels.h"

#include "support/Text.h"

#include <cfloat>

namespace tilecheck::test {
namespace {

template <typename T>
T oneOf(Random &random, std::initializer_list<T> choices) {
  return choices.begin()[random.below(choices.size())];
}

class Writer {
public:
  /// `$` in `line` stands for `type`.
  std::string add(std::string line, const std::string &type = {}) {
    for (size_t at = 0; (at = line.find('$')) != std::string::npos;)
      line.replace(at, 1, type);
    text += concat("%v", ++count, " = ", line, "\n");
    return concat("%v", count);
  }

  std::string text;
  unsigned count = 0;
};

Buffer zeros(const char *name, Scalar type, int64_t count) {
  return {name, type, false, {count}, Bytes(count * byteWidth(type))};
}

constexpr const char *welford = R"(({
^bb0(%ma: f32, %sa: f32, %na: f32, %mb: f32, %sb: f32, %nb: f32):
  %d = arith.subf %mb, %ma : f32
  %n = arith.addf %na, %nb : f32
  %q = arith.divf %nb, %n : f32
  %none = arith.constant 0.0 : f32
  %isNone = arith.cmpf oeq, %n, %none : f32
  %w = arith.select %isNone, %none, %q : f32
  %dw = arith.mulf %d, %w : f32
  %m = arith.addf %ma, %dw : f32
  %dd = arith.mulf %d, %d : f32
  %ddn = arith.mulf %dd, %na : f32
  %more = arith.mulf %ddn, %w : f32
  %both = arith.addf %sa, %sb : f32
  %s = arith.addf %both, %more : f32
  tt.reduce.return %m, %s, %n : f32, f32, f32
}) : ($, $, $) -> (tensor<16xf32>, tensor<16xf32>, tensor<16xf32>))";

class Arithmetic : Writer {
public:
  explicit Arithmetic(Random &random) : random(random) {}

  Kernel write() {
    constexpr int inputs = 3, steps = 10;
    text = R"(tt.func public @k(%in: !tt.ptr<f32>, %out: !tt.ptr<f32>) {
%flat = tt.make_range {start = 0 : i32, end = 256 : i32} : tensor<256xi32>
%lanes = tt.reshape %flat : tensor<256xi32> -> tensor<16x16xi32>
)";
    for (int input = 0; input < inputs; ++input)
      values.push_back(add(concat("tt.load ", pointers("%in", input), " : ", pointerTile)));
    for (int step = 0; step < steps; ++step) {
      values.push_back(operation());
      if (step == steps - 1 || random.below(2)) {
        std::string place = pointers("%out", step);
        text += concat("tt.store ", place, ", ", values.back(), " : ", pointerTile, "\n");
      }
    }
    Launch launch{
        .buffers = {zeros("in", Scalar::F32, inputs * 256), zeros("out", Scalar::F32, steps * 256)},
        .arguments = {{0}, {1}}};
    fillWithFloats(launch.buffers[0], random);
    return {text + "tt.return\n}\n", std::move(launch)};
  }

private:
  std::string pointers(const char *base, int slot) {
    std::string offset = add(concat("arith.constant ", slot * 256, " : i32"));
    std::string start = add(concat("tt.addptr ", base, ", ", offset, " : !tt.ptr<f32>, i32"));
    std::string all = add(concat("tt.splat ", start, " : !tt.ptr<f32> -> $"), pointerTile);
    return add(concat("tt.addptr ", all, ", %lanes : $, tensor<16x16xi32>"), pointerTile);
  }

  std::string constant(const char *value) {
    return add(concat("arith.constant dense<", value, "> : $"), tile);
  }

  std::string operand() {
    if (random.below(8) == 0)
      return constant(oneOf(random, {"0.0", "-0.0", "1.0", "-1.0", "0.125", "3.0", "0xFF800000"}));
    return random.below(2) ? values.back() : values[random.below(values.size())];
  }

  std::string narrowed(const std::string &value, const std::string &type) {
    return type == tile ? value : add(concat("arith.truncf ", value, " : ", tile, " to $"), type);
  }

  std::string spread(const std::string &row, unsigned axis) {
    std::string line = axis ? "tensor<16x1xf32>" : "tensor<1x16xf32>";
    std::string wide = add(
        concat("tt.expand_dims ", row, " {axis = ", axis, " : i32} : tensor<16xf32> -> $"), line);
    return add(concat("tt.broadcast ", wide, " : $ -> ", tile), line);
  }

  std::string combiner(std::string_view op) {
    return concat("({\n^bb0(%a: f32, %b: f32):\n%c = arith.",
                  oneOf(random, {"addf", "addf", "maxnumf", "minnumf", "minimumf", "mulf"}),
                  " %a, %b : f32\ntt.", op, ".return %c : f32\n})");
  }

  std::string combination(const std::string &x) {
    unsigned axis = random.below(2);
    bool scans = random.below(6) == 0;
    std::string op = scans ? "scan" : "reduce", body = combiner(op);
    const char *direction = scans ? oneOf(random, {", reverse = true", ", reverse = false"}) : "";
    std::string result = add(concat("\"tt.", op, "\"(", x, ") <{axis = ", axis, " : i32", direction,
                                    "}> ", body, " : ($) -> ", scans ? "$" : "tensor<16xf32>"),
                             tile);
    return scans ? result : spread(result, axis);
  }

  /// Of all lanes, in an order that the IR leaves open.
  std::string total(const std::string &x) {
    std::string row = add(concat("tt.reshape ", x, " allow_reorder : $ -> tensor<256xf32>"), tile);
    std::string result = add(concat("\"tt.reduce\"(", row, ") <{axis = 0 : i32}> ",
                                    combiner("reduce"), " : (tensor<256xf32>) -> f32"));
    return add(concat("tt.splat ", result, " : f32 -> $"), tile);
  }

  std::string variance(const std::string &x) {
    unsigned axis = random.below(2);
    std::string zero = constant("0.0"), one = constant("1.0");
    std::string all = add(concat("\"tt.reduce\"(", x, ", ", zero, ", ", one, ") <{axis = ", axis,
                                 " : i32}> ", welford),
                          tile);
    text.insert(text.rfind(all + " = ") + all.size(), ":3");
    return spread(concat(all, "#", random.below(2)), axis);
  }

  std::string operation() {
    std::string x = operand(), y = operand();
    auto type = oneOf<std::string>(random, {tile, tile, "tensor<16x16xf16>", "tensor<16x16xbf16>"});
    switch (random.below(13)) {
    case 6: return total(x);
    case 0: return add(concat(oneOf(random, {"math.exp ", "math.exp2 "}), x, " : $"), tile);
    case 1:
    case 2: return combination(x);
    case 3: return variance(x);
    case 4: {
      const char *predicate = oneOf(random, {"olt", "une"});
      std::string mask =
          add(concat("arith.cmpf ", predicate, ", ", values[0], ", ", values[1], " : $"), tile);
      return add(concat("arith.select ", mask, ", ", x, ", ", y, " : tensor<16x16xi1>, $"), tile);
    }
    case 5: {
      x = narrowed(x, type);
      y = narrowed(y, type);
      std::string start = random.below(2) ? constant("0.0") : operand();
      return add(concat("tt.dot ", x, ", ", y, ", ", start,
                        oneOf(random, {"", ", inputPrecision = tf32"}), " : $ * $ -> ", tile),
                 type);
    }
    default: {
      x = narrowed(x, type);
      y = narrowed(y, type);
      const char *op = oneOf(
          random, {"addf", "addf", "subf", "mulf", "mulf", "mulf", "divf", "maxnumf", "minimumf"});
      std::string result = add(concat("arith.", op, " ", x, ", ", y, " : $"), type);
      return type == tile ? result : add(concat("arith.extf ", result, " : $ to ", tile), type);
    }
    }
  }

  const std::string tile = "tensor<16x16xf32>", pointerTile = "tensor<16x16x!tt.ptr<f32>>";
  Random &random;
  std::vector<std::string> values;
};

} // namespace

Kernel randomArithmetic(Random &random) { return Arithmetic(random).write(); }

Kernel randomAccesses(Random &random) {
  constexpr int programs = 6, room = 8192;
  Scalar element = oneOf(random, {Scalar::I8, Scalar::I32, Scalar::I32, Scalar::I64});
  int lanes = oneOf(random, {16, 128});
  auto tileOf = [&](std::string_view type) { return concat("tensor<", lanes, "x", type, ">"); };
  std::string scalar = concat("i", bitWidth(element)), data = tileOf(scalar), index = tileOf("i32");
  std::string pointer = concat("!tt.ptr<", scalar, ">"), pointers = tileOf(pointer);

  Writer out{concat("tt.func public @k(%x: ", pointer, ") {\n")};
  auto constant = [&](int value) {
    return out.add(concat("arith.constant dense<", value, "> : $"), index);
  };
  auto apply = [&](const char *op, const std::string &a, const std::string &b) {
    return out.add(concat("arith.", op, " ", a, ", ", b, " : $"), index);
  };
  std::string iota =
      out.add(concat("tt.make_range {start = 0 : i32, end = ", lanes, " : i32} : $"), index);
  std::string program =
      out.add(concat("tt.splat ", out.add("tt.get_program_id x : i32"), " : i32 -> $"), index);
  std::string base = out.add(concat("tt.splat %x : ", pointer, " -> $"), pointers);
  std::string value = apply("addi", iota, program);
  if (element != Scalar::I32)
    value = out.add(
        concat(element == Scalar::I8 ? "arith.trunci " : "arith.extsi ", value, " : $ to ", data),
        index);

  std::string place, mask;
  for (int step = 0, steps = 2 + static_cast<int>(random.below(3)); step < steps; ++step) {
    if (place.empty() || random.below(2)) {
      std::string lane = random.below(4)
                             ? apply("muli", iota, constant(oneOf(random, {1, 1, 1, 2, -1, 0})))
                             : apply("xori", iota, constant(oneOf(random, {0, 5})));
      std::string own =
          apply("muli", program, constant(oneOf(random, {256, 256, 256, lanes - 1, 0})));
      std::string start =
          apply("addi", own, constant(oneOf(random, {128, 129, 384, 2048, 4096, 6900})));
      place = out.add(concat("tt.addptr ", base, ", ", apply("addi", start, lane), " : $, ", index),
                      pointers);
      std::string key = random.below(2) ? iota : apply("andi", iota, constant(6));
      mask = apply("cmpi slt,", key, constant(oneOf(random, {0, 3, 11, 1000, 1000})));
    }
    switch (random.below(8)) {
    case 0: out.text += "gpu.barrier\n"; break;
    case 1:
      if (element != Scalar::I8)
        out.add(concat("tt.atomic_rmw ", oneOf(random, {"add", "max", "max", "umin", "exch"}),
                       ", acq_rel, gpu, ", place, ", ", value, ", ", mask, " : (", pointers,
                       ", $, ", tileOf("i1"), ") -> $"),
                data);
      break;
    case 2:
    case 3:
    case 4: {
      std::string loaded = out.add(
          concat("tt.load ", place, ", ", mask, random.below(2) ? ", " + value : "", " : $"),
          pointers);
      value = out.add(concat("arith.addi ", value, ", ", loaded, " : $"), data);
      break;
    }
    default: out.text += concat("tt.store ", place, ", ", value, ", ", mask, " : ", pointers, "\n");
    }
  }
  Launch launch{{programs, 1, 1}, {zeros("x", element, room)}, {{0}}};
  for (std::byte &byte : launch.buffers[0].bytes)
    byte = static_cast<std::byte>(random.below(256));
  return {out.text + "tt.return\n}\n", std::move(launch)};
}

void fillWithFloats(Buffer &buffer, Random &random) {
  uint64_t style = random.below(7);
  size_t size = byteWidth(buffer.type);
  // Products of these are on either side of being exact.
  int digits = static_cast<int>(random.below(14)), place = oneOf(random, {0, 0, -20, -66, 50});
  for (size_t at = 0; at < buffer.bytes.size(); at += size) {
    double value = (static_cast<double>(random.below(1 << 26)) - (1 << 25)) * 0x1p-24;
    if (style == 0)
      value = std::round(value * 2);
    else if (style == 1)
      value = std::ldexp(value, static_cast<int>(random.below(280)) - 150);
    else if (style == 4)
      value = std::ldexp(std::round(std::ldexp(value, digits)), place);
    else if (style == 2 && random.below(16) == 0)
      value = oneOf<double>(random, {0.0, -0.0, 1, -1, 0x1p-140, -100, 100});
    else if (style == 3 && random.below(64) == 0)
      value = oneOf<double>(random, {infinity, -infinity, NAN, FLT_MAX});
    uint64_t bits = encodeFloat(roundTo(value, buffer.type), buffer.type);
    std::memcpy(&buffer.bytes[at], &bits, size);
  }
}

} // namespace tilecheck::test
