// IR as people paste it: out of a crash report, a dump log, a web page or a script.
#pragma once

#include "support/Result.h"

#include <map>
#include <string_view>
#include <vector>

namespace tilecheck {

/// What the text says of how its kernel is compiled. Any member may be empty.
struct PastedSettings {
  std::string target;
  /// Triton's compile options.
  std::map<std::string, int64_t> options;
  /// The stage whose pipeline a crash reproducer holds: `ttir`, `ttgir`, `glir` or `llir`.
  std::string firstStage;
};

/// The IR that a dump log shows after a pass.
struct Dump {
  /// As triton-opt spells it.
  std::string pass;
  /// Empty if the pass changed nothing.
  std::string text;
  /// The line of the log on which `text` starts.
  size_t line = 1;
};

struct PastedKernel {
  /// The IR alone. Each op is on the line on which it starts in the paste.
  std::string text;
  PastedSettings settings;

  // The rest is set only for a dump log.
  bool isLogged = false;
  /// Of its first public function.
  std::string name;
  std::vector<Dump> dumps;
  /// If the log ends in a crash: the pass, and what was printed after its input.
  std::string failedPass;
  std::string failureOutput;
};

struct Paste {
  /// Only a dump log can hold more than one.
  std::vector<PastedKernel> kernels;
  /// Such as "joined 2 wrapped lines".
  std::vector<std::string> repairs;
};

/// Takes the IR out of `bytes`, which messages call `fileName`. IR that is damaged beyond repair is
/// passed on, so that reading it tells where. `target` is as for `Module::read`.
Result<Paste> readPaste(std::string_view bytes, std::string_view fileName, std::string_view target);

/// The text of a kernel may be several modules, each with aliases of its own, as in a test for
/// `triton-opt -split-input-file`. This gives each of them, or else the text as it is.
Result<std::vector<PastedKernel>> splitPaste(std::string_view text, std::string_view fileName);

/// Whether the kernel shows, by itself or by the name of its file, that Gluon's frontend has made
/// it and that Gluon's ttgir stage is still to come.
bool isFromGluon(const PastedKernel &kernel, std::string_view fileName);

/// `text` without the colour codes of a terminal.
std::string withoutColours(std::string_view text);

} // namespace tilecheck
