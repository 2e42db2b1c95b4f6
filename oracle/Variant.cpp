#include "oracle/Variant.h"

#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

/// The launch of `subject`, for a kernel with `signature`. Where a target has no TMA, a pass takes
/// a descriptor apart into its base, i64 sizes and strides, and flags.
Result<Launch> launchFor(const Signature &signature, const Subject &subject) {
  const std::vector<Parameter> &original = subject.plan.signature.parameters;
  const std::vector<Argument> &given = subject.launch.arguments;
  Launch launch{subject.launch.grid, subject.launch.buffers};
  bool fits = true;
  auto isNext = [&](Parameter::Kind kind, Scalar type) {
    size_t index = launch.arguments.size();
    return index < signature.parameters.size() && signature.parameters[index].kind == kind &&
           signature.parameters[index].type == type;
  };
  auto pass = [&](Parameter::Kind kind, Scalar type, Argument argument) {
    fits &= isNext(kind, type);
    launch.arguments.push_back(argument);
  };
  for (auto [index, parameter] : llvm::enumerate(original)) {
    if (parameter.kind != Parameter::Kind::Descriptor || isNext(parameter.kind, parameter.type)) {
      pass(parameter.kind, parameter.type, given[index]);
      continue;
    }
    pass(Parameter::Kind::Pointer, parameter.type, given[index]);
    for (size_t part = index + 1; part <= index + 2 * parameter.blockShape.size(); ++part)
      pass(Parameter::Kind::Value, Scalar::I64,
           {.bits = static_cast<uint64_t>(
                signExtend(given[part].bits, bitWidth(original[part].type)))});
    // The second flag asks for rounding to tf32, which a case cannot.
    for (bool flag : {given[index].padsWithNaN, false})
      if (isNext(Parameter::Kind::Value, Scalar::I1))
        pass(Parameter::Kind::Value, Scalar::I1, {.bits = flag});
  }
  if (!fits || launch.arguments.size() != signature.parameters.size())
    return badInput(concat("@", signature.name),
                    concat("its parameters are not those of ", subject.source.kernelPath));
  return launch;
}

/// What the IR itself leaves open. The other doubts come from the width of ranges, which grows or
/// shrinks with any rewrite.
constexpr Doubts freedoms = doubt::order | doubt::schedule | doubt::brokenHint;

Doubts allDoubtsOf(const LegalResults &results) {
  Doubts all = results.agreeingSchedules ? doubt::schedule : 0;
  for (const LegalBuffer &buffer : results.buffers) {
    all |= buffer.doubts;
    for (const StoredValue &value : buffer.stored)
      all |= value.doubts;
  }
  return all;
}

/// The elements of a buffer that were determined, and are no longer.
struct Loss {
  uint64_t count = 0;
  Doubts doubts = 0;
  StoredValue first;
};

Loss findLoss(const LegalBuffer &before, const LegalBuffer &after) {
  Loss loss;
  auto later = after.stored.begin();
  for (const StoredValue &value : before.stored) {
    while (later != after.stored.end() && later->offset < value.offset)
      ++later;
    bool isStored = later != after.stored.end() && later->offset == value.offset;
    Doubts doubts = (after.doubts | (isStored ? later->doubts : 0)) & freedoms;
    if (!doubts || ((before.doubts | value.doubts) & doubt::undetermined))
      continue;
    if (loss.count++ == 0)
      loss.first = value;
    loss.doubts |= doubts;
  }
  return loss;
}

/// Changes `verdict` if the variant leaves open what the reference does not.
void checkDetermined(Verdict &verdict, const Reference &reference, const LegalResults &variant) {
  const Subject &subject = reference.subject;
  json::Array list;
  std::string lines;
  Loss total;
  for (auto [buffer, before, after] :
       llvm::zip_equal(subject.launch.buffers, reference.legal.buffers, variant.buffers)) {
    Loss loss = findLoss(before, after);
    if (!loss.count)
      continue;
    total.count += loss.count;
    total.doubts |= loss.doubts;
    uint64_t index = loss.first.offset / byteWidth(buffer.type);
    const std::string &store = subject.plan.sites[loss.first.site].place();
    lines +=
        concat(printable(buffer.name), ": ", loss.count, " no longer determined; the first is ",
               printable(buffer.name), "[", index, "], stored at ", store, "\n");
    list.push_back(
        json::Object{{"buffer", jsonString(buffer.name)},
                     {"count", loss.count},
                     {"first", json::Object{{"index", index}, {"store", jsonString(store)}}}});
  }
  if (!total.count)
    return;
  verdict.kind = Verdict::Kind::Mismatch;
  verdict.message = concat(plural(total.count, "determined element"), " now depend",
                           total.count == 1 ? "s" : "", " on ", doubt::describe(total.doubts));
  verdict.detail = std::move(lines);
  verdict.fields["signature"] = "undetermined result";
  verdict.fields["undetermined"] = std::move(list);
  // A doubt spreads to all that its branch touches, so moving code can spread it further.
  if (total.doubts & ~allDoubtsOf(reference.legal))
    reference.withholdBlame(verdict);
  else
    downgrade(verdict, "other results of the original kernel depend on that too");
}

} // namespace

Result<Verdict> examineVariant(Reference &reference, const Plan &plan) {
  Result<Launch> launch = launchFor(plan.signature, reference.subject);
  TILECHECK_TRY(launch);
  BoundSettings settings = reference.settings;
  settings.keepsWitness = true;
  Result<LegalResults> results = findLegalResults(plan, *launch, settings);
  if (!results && results.failure().kind == Failure::Kind::Undefined) {
    Verdict verdict = Verdict::of(results.failure());
    verdict.kind = Verdict::Kind::Mismatch;
    verdict.message = concat("the kernel becomes undefined: ", verdict.message);
    verdict.fields["signature"] = "undefined kernel";
    reference.withholdBlame(verdict);
    return verdict;
  }
  TILECHECK_TRY(results);

  Result<Verdict> verdict = reference.examine(results->witness);
  TILECHECK_TRY(verdict);
  if (verdict->kind == Verdict::Kind::Agree)
    checkDetermined(*verdict, reference, *results);
  if (results->caveat && !reference.legal.caveat)
    verdict->warnings.push_back(*results->caveat);
  return verdict;
}

} // namespace tilecheck
