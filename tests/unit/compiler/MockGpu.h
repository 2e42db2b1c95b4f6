// The made-up kernels of both mock drivers. A kernel's name says what it does, and its binary is
// the size of each parameter, one byte each.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <string>
#include <unistd.h>
#include <vector>

namespace tilecheck {

struct MockGpu {
  static constexpr int threads = 512;
  static constexpr int sharedBytes = 100000;
  static constexpr size_t memoryBytes = 1 << 20;
  static constexpr int localBytes = 24;
  /// Allocations are badly aligned on purpose.
  static constexpr size_t skew = 3;

  /// Where the host finds a place of the device.
  std::function<char *(uint64_t address)> onHost;
  std::string binary, kernel;
  /// What the kernel `echo` writes before its parameters.
  std::vector<uint64_t> launch;
  bool hasFaulted = false;
  /// What an event reads, in milliseconds.
  double clock = 0;
  /// Of the loaded binary.
  unsigned launches = 0;
  unsigned loads = 0;
  /// Allocations, modules and events.
  uint64_t held = 0;
  size_t stackBytes = 1024;

  /// A stand-in for ptxas can set this by ending the binary with 255 and a factor.
  int slowness() const {
    size_t mark = binary.find('\xff');
    return mark == std::string::npos ? 1 : binary[mark + 1];
  }
  /// Or it ends the binary with 254 and a letter, for one that is `w`rong, `f`aults, or is
  /// `u`nsteady.
  char flaw() const {
    size_t mark = binary.find('\xfe');
    return mark == std::string::npos ? '\0' : binary[mark + 1];
  }
  int registers() const { return 32 * slowness(); }

  bool load(const void *image) {
    binary = static_cast<const char *>(image);
    // A real cubin is refused, and so is PTX, unless a test wants the driver to assemble it
    // rightly.
    if (binary.starts_with("//") && std::getenv("MOCK_JIT"))
      binary = "\x08\x08";
    else if (binary.starts_with("//") || binary.starts_with("\177ELF"))
      binary.clear();
    launches = 0;
    ++loads;
    ++held;
    return !binary.empty();
  }

  std::vector<uint64_t> wordsOf(void **parameters) const {
    std::vector<uint64_t> words;
    for (size_t index = 0;
         index < binary.size() && binary[index] != '\xff' && binary[index] != '\xfe'; ++index) {
      size_t size = static_cast<unsigned char>(binary[index]), at = words.size();
      words.resize(at + (size + 7) / 8);
      std::memcpy(&words[at], parameters[index], size);
    }
    return words;
  }

  /// A reduced kernel has fewer parameters than its binary says, so only those in use are read.
  void run(void **parameters) {
    auto second = [&] { return *static_cast<int64_t *>(parameters[1]); };
    char *first = onHost(*static_cast<uint64_t *>(parameters[0]));
    // The first launches are slow, and so is every seventh.
    ++launches;
    clock += launches <= 5 || launches % 7 == 0 ? 4 : 0.25 * slowness();
    if (kernel == "count") {
      clock += 1000 * first[0]++;
    } else if (kernel == "slow") {
      clock += 600;
    } else if (kernel == "echo") {
      std::vector<uint64_t> words = wordsOf(parameters);
      words.insert(words.begin(), launch.begin(), launch.end());
      std::memcpy(first, words.data(), words.size() * sizeof(uint64_t));
    } else if (kernel == "state") {
      std::vector<uint64_t> words{static_cast<uint64_t>(getpid()), held, stackBytes};
      std::memcpy(first, words.data(), words.size() * sizeof(uint64_t));
    } else if (kernel == "spill") {
      std::fputs("spilling\n", stderr);
      stackBytes = 8192;
    } else if (kernel == "poke") {
      bool isWrong = flaw() == 'w' || (flaw() == 'u' && loads % 5 == 1);
      first[second()] = isWrong ? 6 : 7;
    } else if (kernel == "poke_scratch") {
      onHost(*static_cast<uint64_t *>(parameters[2]))[second()] = 7;
    } else if (kernel == "abort") {
      std::fputs("memory access fault\n", stderr);
      std::abort();
    }
    while (kernel == "hang")
      pause();
    hasFaulted = kernel == "fault" || flaw() == 'f';
  }
};

} // namespace tilecheck
