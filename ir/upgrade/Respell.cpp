#include "ir/upgrade/Respell.h"

#include "ir/text/Lexer.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

using llvm::StringRef;

namespace tilecheck {
namespace {

using Names = llvm::StringMap<StringRef>;

/// Of ops and types.
const Names &wholeNames() {
  static const Names names{
      {"builtin.func", "tt.func"},
      {"func.func", "tt.func"},
      {"func.call", "tt.call"},
      {"func.return", "tt.return"},
      {"std.call", "tt.call"},
      {"std.return", "tt.return"},
      {"std.select", "arith.select"},
      {"std.br", "cf.br"},
      {"std.cond_br", "cf.cond_br"},
      // Triton lowered these two as the ones that ignore a NaN.
      {"arith.maxf", "arith.maxnumf"},
      {"arith.minf", "arith.minnumf"},
      {"math.abs", "math.absf"},
      {"llvm.mlir.undef", "ub.poison"},
      {"triton_gpu.cmpi", "arith.cmpi"},
      {"triton_gpu.cmpf", "arith.cmpf"},
      {"triton_gpu.select", "arith.select"},
      {"triton_gpu.upcast_mxfp", "amdg.upcast_mxfp"},
      {"triton_nvidia_gpu.dot_wait", "ttng.warp_group_dot_wait"},
      {"amdg.local_load_packed_transposed", "amdg.local_load_packed_tranposed"},
      {"tt.memdesc", "ttg.memdesc"},
      {"tt.experimental_join", "tt.join"},
      {"tt.experimental_split", "tt.split"},
      {"tt.experimental_descriptor_load", "tt.descriptor_load"},
      {"tt.experimental_descriptor_store", "tt.descriptor_store"},
      {"tt.experimental_descriptor_gather", "tt.descriptor_gather"},
      {"tt.experimental_descriptor_scatter", "tt.descriptor_scatter"},
      {"tt.experimental_tensormap_create", "ttng.tensormap_create"},
      {"tt.experimental_tensormap_fenceproxy_acquire", "ttng.tensormap_fenceproxy_acquire"},
      {"tt.reinterpret_tensor_descriptor", "ttng.reinterpret_tensor_descriptor"},
      {"tt.view", "retired.view"},
      {"tt.printf", "retired.printf"},
      {"tt.ext_elemwise", "retired.ext_elemwise"},
      {"tt.pure_extern_elementwise", "retired.pure_extern_elementwise"},
      {"tt.impure_extern_elementwise", "retired.impure_extern_elementwise"},
      {"tt.experimental_interleave", "retired.experimental_interleave"}};
  return names;
}

/// Ops in custom form only. MLIR leaves out the dialect of some, and `tt.reduce` had a custom form
/// before it had a body.
const Names &customNames() {
  static const Names names{{"func", "tt.func"},
                           {"call", "tt.call"},
                           {"return", "tt.return"},
                           {"select", "arith.select"},
                           {"br", "cf.br"},
                           {"cond_br", "cf.cond_br"},
                           {"tt.reduce", "retired.reduce"}};
  return names;
}

/// These cannot wait for the parser, which drops a property that an op does not have.
const Names &attributeNames() {
  static const Names names{{"lhs_type", "a_elem_type"}, {"rhs_type", "b_elem_type"}};
  return names;
}

const Names &dialectNames() {
  static const Names names{
      {"triton_gpu", "ttg"}, {"triton_nvidia_gpu", "ttng"}, {"amdgpu", "amdg"}};
  return names;
}

StringRef span(StringRef first, StringRef last) {
  return {first.begin(), static_cast<size_t>(last.end() - first.begin())};
}

/// Definitions, on one line, of the aliases that locations use and `text` does not define.
std::string missingLocationsIn(StringRef text) {
  llvm::SetVector<StringRef> used;
  llvm::StringSet<> defined;
  Lexer lexer(text);
  size_t depth = 0;
  for (StringRef token = lexer.next(); !token.empty(); token = lexer.next()) {
    if (token.starts_with('#') && lexer.peek() == "=")
      defined.insert(token);
    else if (depth > 0 && token.starts_with("#loc") && !token.contains('.'))
      used.insert(token);
    else if (depth > 0 ? token == "(" : token == "loc" && lexer.consume("("))
      ++depth;
    else if (depth > 0 && token == ")")
      --depth;
  }
  std::string definitions;
  for (StringRef alias : used)
    if (!defined.contains(alias))
      definitions += alias.str() + " = loc(unknown) ";
  return definitions;
}

class Speller {
public:
  Speller(StringRef text, const Meanings &meanings)
      : meanings(meanings), lexer(text), output(text) {
    output.replace(text.take_front(0), missingLocationsIn(text));
  }

  EditedText run() && {
    for (token = lexer.next(); !token.empty(); previous = token, token = lexer.next()) {
      if (token == "operand_segment_sizes")
        respellSegments();
      else if (token == "allow_reorder")
        respellFlag();
      else if (token == "allowTF32")
        respellPrecision();
      else if (StringRef later = attributeNames().lookup(token);
               !later.empty() && lexer.peek() == "=")
        output.replace(token, later);
      else if (token == "!tt.f8")
        output.replace(token, bias15E4M3);
      else if (meanings.hasOldE4M3 && llvm::isAlnum(token.front()) && token.ends_with(amdE4M3))
        output.replace(token.take_back(amdE4M3.size()), nvidiaE4M3);
      else if (isName())
        rename(nameIn(token));
    }
    output.finish();
    return std::move(output);
  }

private:
  /// A string is a name where it is that of an op or an attribute.
  bool isName() const {
    if (!token.starts_with('"'))
      return llvm::isAlpha(token.front()) || token.front() == '#' || token.front() == '!';
    StringRef after = lexer.peek();
    return after == "(" || after == "=" ||
           ((previous == "{" || previous == ",") && (after == "}" || after == ",") &&
            token.starts_with("\"triton_"));
  }

  /// Whether a bare word stands where an op does, and not as an attribute's name or a keyword.
  bool isCustomOp() const {
    StringRef after = lexer.peek();
    if (token == "return")
      return after != "=" && after != ",";
    return after.starts_with('%') || after.starts_with('@') || after.starts_with('^') ||
           (token == "func" && (after == "public" || after == "private"));
  }

  void rename(StringRef name) {
    StringRef dialect = name.split('.').first;
    if (StringRef later = wholeNames().lookup(name); !later.empty())
      output.replace(name, later);
    else if (later = customNames().lookup(token); !later.empty() && isCustomOp())
      output.replace(name, later);
    else if (later = dialectNames().lookup(dialect);
             !later.empty() && (dialect != name || lexer.peek() == "<"))
      output.replace(dialect, later);
    else if (meanings.hasOldMaximum && name == "arith.maximumf")
      output.replace(name, "arith.maxnumf");
    else if (meanings.hasOldMaximum && name == "arith.minimumf")
      output.replace(name, "arith.minnumf");
  }

  /// `allow_reorder = true` is now present, and `allow_reorder = false` absent.
  void respellFlag() {
    if (!lexer.consume("="))
      return;
    StringRef value = lexer.peek();
    if (value == "true") {
      output.replace(span(token, lexer.next()), token);
    } else if (value == "false") {
      lexer.next();
      // One of the commas around it goes too.
      StringRef last = lexer.peek() == "," ? lexer.next() : value;
      output.replace(span(last == value && previous == "," ? previous : token, last), "");
    }
  }

  /// The numbers are those of `tf32` and `ieee`.
  void respellPrecision() {
    if (lexer.consume("=") && (lexer.peek() == "true" || lexer.peek() == "false")) {
      StringRef value = lexer.next();
      output.replace(span(token, value),
                     value == "true" ? "inputPrecision = 0 : i32" : "inputPrecision = 2 : i32");
    }
  }

  /// `operand_segment_sizes = dense<[1, 1, 0]> : vector<3xi32>` is now an array.
  void respellSegments() {
    output.replace(token, "operandSegmentSizes");
    Lexer ahead = lexer;
    if (!ahead.consume("="))
      return;
    StringRef first = ahead.next();
    if (first != "dense" || !ahead.consume("<"))
      return;
    llvm::SmallVector<StringRef> sizes;
    ahead.consume("[");
    do
      sizes.push_back(ahead.next());
    while (ahead.consume(","));
    ahead.consume("]");
    size_t count = 0;
    constexpr size_t mostSegments = 16;
    if (!ahead.consume(">") || !ahead.consume(":") || !ahead.consume("vector") ||
        !ahead.consume("<") || ahead.next().consumeInteger(10, count) || count > mostSegments ||
        ahead.peek() != ">")
      return;
    if (sizes.size() == 1)
      sizes.assign(count, StringRef(sizes.front()));
    output.replace(span(first, ahead.next()), "array<i32: " + llvm::join(sizes, ", ") + ">");
    lexer = ahead;
  }

  Meanings meanings;
  Lexer lexer;
  EditedText output;
  StringRef token;
  StringRef previous;
};

} // namespace

EditedText respell(StringRef text, const Meanings &meanings) {
  return Speller(text, meanings).run();
}

} // namespace tilecheck
