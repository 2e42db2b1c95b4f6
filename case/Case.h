// A case: a kernel, one launch of it, and perhaps what a GPU gave. docs/cases.md has the format.
#pragma once

#include "case/Launch.h"
#include "case/Number.h"
#include "case/Signature.h"
#include "support/Json.h"
#include "support/Result.h"

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace tilecheck {

constexpr int64_t caseFormat = 1;
constexpr uint64_t maxKernelBytes = uint64_t{64} << 20;
/// CUDA's limits.
constexpr Grid maxGrid{0x7fffffff, 65535, 65535};

/// The stages that a kernel can be the input of. Gluon's frontend makes the input of `glir`.
constexpr const char *gluonStage = "glir";
constexpr std::array<const char *, 4> firstStages{"ttir", "ttgir", gluonStage, "llir"};

constexpr const char *caseFileName = "case.json";
constexpr const char *inputsFileName = "inputs.safetensors";
constexpr const char *outputsFileName = "outputs.safetensors";

/// Triton's compile options by name, such as `num_warps`.
using CompileOptions = std::map<std::string, json::Value>;
json::Object toJson(const CompileOptions &options);

/// An argument as it was written, before the kernel's signature gives it a type.
struct CaseArgument {
  struct Missing {
    bool operator==(const Missing &) const = default;
  };
  struct Null {
    bool operator==(const Null &) const = default;
  };
  struct Address {
    std::string buffer;
    int64_t offset = 0;
    bool padsWithNaN = false;
    std::optional<TensorView> view;
    std::optional<Im2col> im2col;
    bool operator==(const Address &) const = default;
  };

  std::variant<Missing, Null, Number, Address> value;
  /// Where it was written, for messages.
  std::string place;
};

/// Where a case's outputs came from. Any field may be empty.
struct Recording {
  std::string target;
  std::string triton;
  std::string device;
};

struct Case {
  /// Empty for a bare kernel.
  std::string folder;
  /// As it can be opened and shown; `<stdin>` for standard input.
  std::string kernelPath;
  /// The bytes of the file, until `openCase` has taken the IR out of them.
  std::string kernelText;
  /// The function to launch. Empty means the only public one.
  std::string entry;
  Grid grid{1, 1, 1};
  std::vector<CaseArgument> arguments;
  /// As written, such as `cuda:90`. May be empty.
  std::string target;
  CompileOptions options;
  /// One of `firstStages`. Empty means that the kernel's layouts tell.
  std::string firstStage;
  std::optional<Recording> recorded;
  std::vector<Buffer> buffers;
  /// The names of the buffers that are not compared.
  std::set<std::string> scratch;
  /// The keys of case.json that tilecheck does not know. They are saved as they were read.
  std::vector<JsonMember> otherKeys;
  /// The grid or an argument is no longer the folder's, so its recording does not apply.
  bool launchIsChanged = false;
  /// Another kernel can be judged by the folder's recording, but cannot make one.
  bool kernelIsChanged = false;
  /// The files that it was read from or that belong to it, which no output may replace.
  std::vector<std::string> sourceFiles;

  bool isGluon() const { return firstStage == gluonStage; }
  /// A cheap copy, for compiling.
  Case withoutBuffers() const;
  /// A whole copy with the same memory, for a holder that only reads the buffers.
  Case share() const;
  std::optional<size_t> findBuffer(std::string_view name) const;
  /// `wanted`, with a number after it if a buffer cannot have that name.
  std::string freshBufferName(const std::string &wanted) const;
  /// The index of the buffer that `address` lies in or at the end of.
  Result<size_t> locate(const CaseArgument::Address &address, const std::string &place) const;
};

/// Reads a case folder (or its case.json), or a bare kernel from an IR file or `-`. A bare kernel
/// has a grid of one program and no arguments. `kernel`, if given, is read in place of the case's.
Result<Case> loadCase(const std::string &input, const std::string &kernel = {});

/// "x (a pointer to f32)", for messages.
std::string describe(const Parameter &parameter);

/// Success if `given` is there just for a descriptor in im2col mode, and a GPU's driver takes it.
Status checkIm2col(const std::optional<Im2col> &given, const Parameter &parameter);

/// Checks the arguments against the kernel's parameters. The launch has the case's buffers, in
/// their order; move the case in to save copying them.
Result<Launch> bind(Case source, const Signature &signature);

/// Whether the case's folder holds an outputs.safetensors.
bool hasOutputs(const Case &source);

/// All of the case's buffers, in their order, as the recorded run left them. Those that it
/// did not change share their memory with the case's.
Result<std::vector<Buffer>> readOutputs(const Case &source);

/// Success if a run of `source` may be stored in its folder.
Status checkRecordable(const Case &source);

/// Stores a run in the case's folder: the buffers of `after` that differ from the inputs,
/// `recording`, and the options if they were changed. All else in case.json stays as it is.
Status storeRecording(const Case &source, const Recording &recording,
                      std::span<const Buffer> after);

/// The name that `saveCase` gives the kernel: `kernel.ttir` or `kernel.ttgir`.
std::string kernelFileName(const Case &source);

/// Writes a whole case, making `folder` if need be. With `after`, all buffers after a run, it gets
/// outputs and `source.recorded`. Without, outputs that the folder held are removed.
Status saveCase(const Case &source, const std::string &folder,
                const std::vector<Buffer> *after = nullptr);

/// Writes a case with no outputs, and replaces nothing: a folder that holds another case, or a file
/// with the name of one of a case's, is refused.
Status saveNewCase(const Case &source, const std::string &folder);

} // namespace tilecheck
