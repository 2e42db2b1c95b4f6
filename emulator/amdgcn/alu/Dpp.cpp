#include "emulator/amdgcn/alu/Dpp.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace tilecheck::emulator::amdgcn {
namespace {

/// Here a row has 16 lanes, and a bank 4. A rule gives -1 for a lane that has no source.
struct Control {
  StringRef name;
  int (*originOf)(int lane, int count);
};

// clang-format off
constexpr auto controls = std::to_array<Control>({
    {"quad_perm",       [](int n, int list) { return (n & ~3) | (list >> n % 4 * 2 & 3); }},
    {"row_shl",         [](int n, int by) { return n % 16 + by < 16 ? n + by : -1; }},
    {"row_shr",         [](int n, int by) { return n % 16 >= by ? n - by : -1; }},
    {"row_ror",         [](int n, int by) { return (n & ~15) | ((n - by) & 15); }},
    {"wave_shl",        [](int n, int) { return n < 63 ? n + 1 : -1; }},
    {"wave_rol",        [](int n, int) { return (n + 1) & 63; }},
    {"wave_shr",        [](int n, int) { return n - 1; }},
    {"wave_ror",        [](int n, int) { return (n - 1) & 63; }},
    {"row_mirror",      [](int n, int) { return n ^ 15; }},
    {"row_half_mirror", [](int n, int) { return n ^ 7; }},
    {"row_bcast",       [](int n, int last) { return (n & ~last) - 1; }},
    {"row_newbcast",    [](int n, int which) { return (n & ~15) | which; }},
});
// clang-format on

#ifdef __x86_64__
[[TILECHECK_AVX512]] void gatherInRegisters(const Vector &from, const Vector &origins, Vector &to) {
  __m512i a = _mm512_load_epi32(from.data()), b = _mm512_load_epi32(&from[16]),
          c = _mm512_load_epi32(&from[32]), d = _mm512_load_epi32(&from[48]);
  for (unsigned lane = 0; lane < waveSize; lane += 16) {
    __m512i places = _mm512_load_epi32(&origins[lane]);
    _mm512_store_epi32(
        &to[lane], _mm512_mask_blend_epi32(_mm512_test_epi32_mask(places, _mm512_set1_epi32(32)),
                                           _mm512_permutex2var_epi32(a, places, b),
                                           _mm512_permutex2var_epi32(c, places, d)));
  }
}
#endif

} // namespace

Dpp::Dpp(Syntax &syntax) {
  int64_t rows = syntax.takeNumber("row_mask", 0xf), banks = syntax.takeNumber("bank_mask", 0xf);
  readsZero = syntax.take("bound_ctrl");
  const auto *control =
      llvm::find_if(controls, [&](Control each) { return syntax.has(each.name); });
  syntax.require(control != controls.end());
  if (control == controls.end())
    return;
  int count = control == controls.begin()         ? syntax.takeList(control->name, 0, 2)
              : control->name.ends_with("mirror") ? syntax.take(control->name)
                                                  : syntax.takeNumber(control->name);
  for (unsigned lane = 0; lane < waveSize; ++lane) {
    int origin = control->originOf(lane, count);
    origins[lane] = origin & (waveSize - 1);
    inRange |= uint64_t{origin >= 0} << lane;
    enabled |= uint64_t{isIn(rows, lane / 16) && isIn(banks, lane / 4 % 4)} << lane;
  }
}

uint64_t Dpp::fed(uint64_t exec) const {
  return exec == wholeWave
             ? inRange
             : inRange & maskWhere([&](unsigned lane) { return isIn(exec, origins[lane]); });
}

void Dpp::permute(const Vector &from, uint64_t exec, Vector &to) const {
  gather(from, origins, to);
  if (uint64_t starved = ~fed(exec); starved != 0)
    inVectors([&] { setLanes(to, starved, [](unsigned) { return 0; }); });
}

void gather(const Vector &from, const Vector &origins, Vector &to) {
#ifdef __x86_64__
  if (hostVectors == Vectors::Avx512)
    return gatherInRegisters(from, origins, to);
#endif
  Vector gathered;
  forWave([&](unsigned lane) { gathered[lane] = from[origins[lane]]; });
  to = gathered;
}

} // namespace tilecheck::emulator::amdgcn
