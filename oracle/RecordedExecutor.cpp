#include "oracle/Executor.h"

namespace tilecheck {
namespace {

class RecordedExecutor : public Executor {
public:
  std::string_view name() const override { return "recorded"; }

  Status check(const Subject &subject) override {
    Result<std::vector<Buffer>> read = readOutputs(subject.source);
    TILECHECK_TRY(read);
    outputs = std::move(*read);
    return {};
  }

  Result<Execution> execute(const Subject &subject) override {
    return Execution{std::exchange(outputs, {}), subject.source.recorded.value_or(Recording{})};
  }

private:
  std::vector<Buffer> outputs;
};

} // namespace

std::unique_ptr<Executor> makeRecordedExecutor() { return std::make_unique<RecordedExecutor>(); }

} // namespace tilecheck
