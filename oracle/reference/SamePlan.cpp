#include "oracle/reference/SamePlan.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace tilecheck {
namespace {

struct Anything {
  template <typename T>
  operator T() const;
};

/// All the members of a plain struct, so that none that is added later can be overlooked.
template <typename T>
auto membersOf(const T &value) {
  constexpr Anything x;
  if constexpr (requires { T{x, x, x, x, x, x}; }) {
    const auto &[a, b, c, d, e, f] = value;
    return std::tie(a, b, c, d, e, f);
  } else if constexpr (requires { T{x, x, x, x, x}; }) {
    const auto &[a, b, c, d, e] = value;
    return std::tie(a, b, c, d, e);
  } else if constexpr (requires { T{x, x, x, x}; }) {
    const auto &[a, b, c, d] = value;
    return std::tie(a, b, c, d);
  } else if constexpr (requires { T{x, x, x}; }) {
    const auto &[a, b, c] = value;
    return std::tie(a, b, c);
  } else if constexpr (requires { T{x, x}; }) {
    const auto &[a, b] = value;
    return std::tie(a, b);
  } else {
    const auto &[a] = value;
    return std::tie(a);
  }
}

template <typename T>
bool isSame(const T &a, const T &b) {
  if constexpr (std::is_same_v<T, Parameter>) {
    Parameter renamed = a;
    renamed.name = b.name;
    return membersOf(renamed) == membersOf(b);
  } else if constexpr (std::is_same_v<T, Instruction>) {
    const auto &[opcode, operands, results, attribute, site] = a;
    return opcode == b.opcode && operands == b.operands && results == b.results &&
           isSame(attribute, b.attribute);
  } else if constexpr (std::is_same_v<T, ParameterRegisters>) {
    const auto &[value, padsWithNaN] = a;
    return value == b.value && padsWithNaN == b.padsWithNaN;
  } else if constexpr (std::is_same_v<T, Callee>) {
    const auto &[function, pack] = a;
    return function == b.function;
  } else if constexpr (std::is_same_v<T, Attribute>) {
    return a.index() == b.index() &&
           std::visit([&]<typename U>(const U &each) { return isSame(each, std::get<U>(b)); }, a);
  } else if constexpr (std::ranges::range<T>) {
    return std::ranges::equal(a, b, [](const auto &x, const auto &y) { return isSame(x, y); });
  } else if constexpr (std::equality_comparable<T>) {
    return a == b;
  } else {
    return std::apply(
        [&](const auto &...x) {
          return std::apply([&](const auto &...y) { return (isSame(x, y) && ...); }, membersOf(b));
        },
        membersOf(a));
  }
}

/// Whether the instructions that share a site in one plan are those that do in the other, and
/// their atomics order as much.
bool hasLikeSites(const Plan &a, const Plan &b) {
  std::map<uint32_t, uint32_t> forth, back;
  return std::ranges::equal(a.code, b.code, [&](const Instruction &x, const Instruction &y) {
    return a.sites[x.site].ordering == b.sites[y.site].ordering &&
           forth.try_emplace(x.site, y.site).first->second == y.site &&
           back.try_emplace(y.site, x.site).first->second == x.site;
  });
}

} // namespace

bool isSameAttribute(const Attribute &a, const Attribute &b) { return isSame(a, b); }

bool isSamePlan(const Plan &a, const Plan &b) {
  const auto &[signature, parameters, registers, code, sites, threads] = a;
  return threads == b.threads && registers == b.registers && isSame(code, b.code) &&
         isSame(parameters, b.parameters) && isSame(signature, b.signature) && hasLikeSites(a, b);
}

} // namespace tilecheck
