#include "interp/debug/Copies.h"

namespace tilecheck::debug {

std::span<const Statement> bodyOf(const SourceFile &file, const Statement &header) {
  const Statement *end = file.statements.data() + file.statements.size();
  return {&header + 1, std::find_if(&header + 1, end, [&](const Statement &next) {
            return next.indent < header.indent || (next.indent == header.indent && !next.isElse);
          })};
}

std::vector<SilentStatement> findSilent(const SourceFile &file, const Statement *before,
                                        const Statement *after,
                                        llvm::function_ref<bool(const Statement &)> madeOps) {
  const Statement *start = file.statements.data();
  const Statement *end = start + file.statements.size();
  // These lead up to `after` in its own suite.
  const Statement *lead = after;
  while (lead && lead != start && lead[-1].indent == after->indent && !madeOps(lead[-1]))
    --lead;

  std::vector<SilentStatement> found;
  const Statement *next =
      before ? bodyOf(file, *before).data() + bodyOf(file, *before).size() : end;
  unsigned level = before ? before->indent : 0;
  unsigned lowest = after ? std::min(after->indent, level) : level;
  while (next != end && next != lead && next->indent >= lowest && !madeOps(*next)) {
    std::span<const Statement> body = bodyOf(file, *next);
    if (std::ranges::any_of(body, madeOps))
      break;
    // An `else` belongs to the `if` that `before` was in.
    if (!next->isElse) {
      found.push_back({next});
      for (const Statement &inner : body)
        found.push_back({.statement = &inner, .hasRun = false});
    }
    next += 1 + body.size();
  }
  for (; lead != after; ++lead)
    found.push_back({lead});
  return found;
}

} // namespace tilecheck::debug
