#include "case/CaseTree.h"

#include "case/Case.h"
#include "support/File.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Threading.h"

#include <atomic>
#include <filesystem>
#include <set>
#include <thread>

namespace tilecheck {
namespace {

namespace fs = llvm::sys::fs;

class Lister {
public:
  void visit(const std::string &path, const std::string &name) {
    if (!isFolder(path)) {
      if (path.ends_with(".ttir") || path.ends_with(".ttgir") || path.ends_with(".mlir"))
        tree.entries.push_back({TreeEntry::Kind::Kernel, path, name});
      return;
    }
    if (fs::UniqueID id{}; !fs::getUniqueID(path, id) && !entered.insert(id).second)
      return;
    std::set<std::string> children;
    std::error_code error;
    for (std::filesystem::directory_iterator each(path, error), end; !error && each != end;
         each.increment(error))
      children.insert(each->path().filename());
    if (error) {
      tree.entries.push_back({TreeEntry::Kind::Unreadable, path, name, systemError(error.value())});
      return;
    }
    // A finding that has lost its case.json is a broken case, and not a bare kernel.
    if (children.contains(caseFileName) || children.contains("finding.json")) {
      tree.entries.push_back({TreeEntry::Kind::Case, path, name});
      return;
    }
    bool isCampaign = children.contains("campaign.json");
    tree.hasCampaign |= isCampaign;
    for (const std::string &child : children)
      if (isCampaign ? child == "findings" : !child.starts_with('.'))
        visit(joinPath(path, child), name.empty() ? child : joinPath(name, child));
  }

  CaseTree tree;

private:
  std::set<fs::UniqueID> entered;
};

} // namespace

Result<CaseTree> listCaseTree(const std::string &root) {
  if (!isFolder(root))
    return badInput(root, exists(root) ? "this is not a folder" : "no such folder");
  Lister lister;
  lister.visit(root, "");
  for (TreeEntry &entry : lister.tree.entries) {
    if (!entry.name.empty())
      continue;
    if (entry.kind == TreeEntry::Kind::Unreadable)
      return badInput(root, entry.problem);
    std::error_code ignored;
    entry.name = std::filesystem::canonical(root, ignored).filename();
  }
  return std::move(lister.tree);
}

void dealOut(size_t count, unsigned threads, const std::function<void(const NextNumber &)> &work) {
  if (threads == 0)
    threads = llvm::hardware_concurrency().compute_thread_count();
  std::atomic<size_t> dealt = 0;
  NextNumber next = [&] {
    size_t number = dealt++;
    return number < count ? std::optional(number) : std::nullopt;
  };
  std::vector<std::jthread> others;
  for (size_t index = 1; index < std::min<size_t>(threads, count); ++index)
    others.emplace_back([&] { work(next); });
  work(next);
}

} // namespace tilecheck
