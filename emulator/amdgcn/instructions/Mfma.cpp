// `v_mfma`, whose name gives its types and its shape. It ignores EXEC.
#include "emulator/amdgcn/Floats.h"
#include "emulator/amdgcn/MatrixCore.h"
#include "emulator/amdgcn/instructions/Instructions.h"

namespace tilecheck::emulator::amdgcn {
namespace {

using Factor = MatrixProduct::Factor;

/// As `cbsz` and `blgp` number them.
constexpr auto smallFormats = std::to_array<Factor>({{Scalar::F8E4M3FN},
                                                     {Scalar::F8E5M2},
                                                     {Scalar::F4E2M1, 3},
                                                     {Scalar::F4E2M1, 2},
                                                     {Scalar::F4E2M1}});

class MfmaInstruction {
public:
  static Action decode(Syntax &syntax) {
    auto made = std::make_shared<MfmaInstruction>();
    StringRef name = syntax.mnemonic().drop_front(strlen("v_mfma_"));
    made->isScaled = name.consume_front("scale_");
    if (!made->readName(syntax, name.split('_').second))
      return {};
    made->takeOperands(syntax);
    return [made](Wave &wave) { made->run(wave); };
  }

private:
  /// Such as `32x32x4_2b_f16` or `16x16x32_fp8_bf8`.
  bool readName(Syntax &syntax, StringRef name) {
    if (name.consumeInteger(10, product.side) || !name.consume_front("x") ||
        name.consumeInteger(10, product.side) || !name.consume_front("x") ||
        name.consumeInteger(10, product.depth) || !name.consume_front("_"))
      return false;
    if (!name.consumeInteger(10, product.blocks))
      name.consume_front("b_");
    if (name == "f8f6f4") {
      size_t first = syntax.takeNumber("cbsz"), second = syntax.takeNumber("blgp");
      if (std::max(first, second) >= smallFormats.size())
        return false;
      product.a = smallFormats[first];
      product.b = smallFormats[second];
      return true;
    }
    auto typeOf = [&](StringRef type) {
      return type == "i8"     ? Scalar::I8
             : type == "f64"  ? Scalar::F64
             : type == "xf32" ? Scalar::F32
                              : findFormat(type, syntax.program);
    };
    auto [first, second] = name.split('_');
    std::optional<Scalar> a = typeOf(first), b = second.empty() ? a : typeOf(second);
    if (!a || !b)
      return false;
    product.a.type = *a;
    product.b.type = *b;
    product.isXf32 = name == "xf32";
    if (*a != Scalar::F64)
      takeBroadcasts(syntax);
    return true;
  }

  /// In each group of 2^cbsz blocks, one gives A to all. That is as AMD's matrix calculator has it.
  /// The manual's formula says the same only if there is one group.
  void takeBroadcasts(Syntax &syntax) {
    unsigned size = syntax.takeNumber("cbsz"), block = syntax.takeNumber("abid");
    unsigned pattern = syntax.takeNumber("blgp"), group = product.side << size;
    syntax.require(1U << size <= product.blocks && block < 1U << size);
    for (unsigned lane = 0; lane < waveSize; ++lane) {
      origins[0][lane] = lane / group * group + block * product.side + lane % product.side;
      origins[1][lane] = pattern < 3    ? lane % 32 + 32 * (pattern == 2)
                         : pattern == 3 ? (lane + 16) % waveSize
                                        : lane % 16 + 16 * (pattern - 4);
    }
    product.a.origins = size == 0 ? nullptr : origins.data();
    product.b.origins = pattern == 0 ? nullptr : &origins[1];
  }

  void takeOperands(Syntax &syntax) {
    target = syntax.vectors(product.wordsOfSums());
    factors = {syntax.vectors(product.wordsOf(product.a)),
               syntax.vectors(product.wordsOf(product.b))};
    addend = syntax.source(product.a.type == Scalar::F64 ? Scalar::F64 : Scalar::F32, false,
                           product.wordsOfSums());
    syntax.require(!addend.isScalar() && !addend.isModified());
    if (!isScaled)
      return;
    unsigned low = syntax.takeList("op_sel"), high = syntax.takeList("op_sel_hi", 3);
    for (unsigned i = 0; i < 2; ++i) {
      scales[i] = syntax.source(Scalar::F32);
      // Of a constant, the exponent of an f32 counts.
      scaleShifts[i] = scales[i].isVector() ? 8 * isIn(low, i) + 16 * isIn(high, i) : 23;
      syntax.require(scales[i].isVector() || scales[i].kind == Operand::Kind::Real);
    }
  }

  void run(Wave &wave) const {
    constexpr size_t mostSums = 32;
    MatrixProduct bound = product;
    std::array<Vector, 2> exponents, flushedWords;
    std::array<Vector, mostSums> sums;
    inVectors([&] {
      for (auto [i, factor] : llvm::enumerate(std::array{&bound.a, &bound.b})) {
        factor->words = &wave.vectors[factors[i].index];
        if (factor->type == Scalar::F32 && !bound.isXf32 && wave.mode.flushesSources(Scalar::F32)) {
          forWave([&, &from = *factor->words, &to = flushedWords[i]](unsigned lane) {
            to[lane] = std::bit_cast<uint32_t>(flushed(std::bit_cast<float>(from[lane])));
          });
          factor->words = &flushedWords[i];
        }
        if (!isScaled)
          continue;
        read(wave, scales[i], 0, exponents[i]);
        forWave([&to = exponents[i], shift = scaleShifts[i]](unsigned lane) {
          to[lane] = to[lane] >> shift & 0xff;
        });
        factor->scales = &exponents[i];
      }
      for (unsigned word = 0; word < target.count; ++word)
        read(wave, addend, word, sums[word]);
    });
    bound.addTo(sums.data());
    std::copy_n(sums.begin(), target.count, &wave.vectors[target.index]);
  }

  void read(const Wave &wave, const Operand &operand, unsigned word, Vector &to) const {
    if (operand.isVector())
      to = wave.vectors[operand.index + word];
    else
      to.fill(operand.bits >> (product.a.type == Scalar::F64 ? word % 2 * 32 : 0));
  }

  std::array<Vector, 2> origins;
  MatrixProduct product;
  bool isScaled = false;
  Operand target, addend;
  std::array<Operand, 2> factors, scales;
  std::array<unsigned, 2> scaleShifts{};
};

} // namespace

Action decodeMfma(Syntax &syntax) { return MfmaInstruction::decode(syntax); }

} // namespace tilecheck::emulator::amdgcn
