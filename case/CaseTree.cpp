#include "case/CaseTree.h"

#include "case/Case.h"
#include "support/File.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"

#include <filesystem>
#include <set>

namespace tilecheck {
namespace {

namespace fs = llvm::sys::fs;

class Lister {
public:
  void visit(const std::string &path, const std::string &name) {
    if (!isFolder(path)) {
      if (path.ends_with(".ttir") || path.ends_with(".ttgir") || path.ends_with(".glir") ||
          path.ends_with(".mlir"))
        tree.entries.push_back({TreeEntry::Kind::Kernel, path, name});
      return;
    }
    if (fs::UniqueID id{}; !fs::getUniqueID(path, id) && !entered.insert(id).second)
      return;
    Result<std::vector<std::string>> children = listFolder(path);
    if (!children) {
      tree.entries.push_back({TreeEntry::Kind::Unreadable, path, name, children.failure().message});
      return;
    }
    // A finding that has lost its case.json is a broken case, and not a bare kernel.
    if (llvm::is_contained(*children, caseFileName) ||
        llvm::is_contained(*children, "finding.json")) {
      tree.entries.push_back({TreeEntry::Kind::Case, path, name});
      return;
    }
    bool isCampaign = llvm::is_contained(*children, "campaign.json");
    tree.hasCampaign |= isCampaign;
    for (const std::string &child : *children)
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

} // namespace tilecheck
