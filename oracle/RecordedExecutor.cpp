#include "oracle/Executor.h"
#include "oracle/Wording.h"

namespace tilecheck {
namespace {

class RecordedExecutor : public Executor {
public:
  std::string_view name() const override { return "recorded"; }

  Result<Compilation> prepare(const Subject &subject) override {
    Result<std::vector<Buffer>> read = readOutputs(subject.source);
    TILECHECK_TRY(read);
    outputs = std::move(*read);
    const Case &source = subject.source;
    std::string target = source.recorded.value_or(Recording{}).target;
    return Compilation{source.options, target.empty() ? source.target : target};
  }

  Result<Verdict> execute(Reference &reference) override {
    Result<Verdict> verdict = reference.examine(std::exchange(outputs, {}));
    if (verdict)
      noteOrigin(*verdict, reference.subject.source.recorded.value_or(Recording{}));
    return verdict;
  }

private:
  std::vector<Buffer> outputs;
};

} // namespace

std::unique_ptr<Executor> makeRecordedExecutor() { return std::make_unique<RecordedExecutor>(); }

} // namespace tilecheck
