// What tests of files and failures share: a scratch folder, and checks on a Result.
#pragma once

#include "case/Launch.h"
#include "support/File.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <set>

namespace tilecheck {

/// A test that runs in an empty folder of its own.
class InScratchFolder : public testing::Test {
protected:
  void SetUp() override {
    folder = std::filesystem::temp_directory_path() / "tilecheck test é XXXXXX";
    ASSERT_NE(mkdtemp(folder.data()), nullptr);
    std::filesystem::current_path(folder);
  }
  void TearDown() override {
    std::filesystem::current_path(start);
    std::filesystem::remove_all(folder);
  }

  static void put(const std::string &path, std::string_view content) {
    ASSERT_TRUE(writeFile(path, content));
  }
  static std::string get(const std::string &path) { return *readFile(path, 1 << 24); }
  static std::set<std::string> listing(const std::string &path = ".") {
    std::set<std::string> names;
    for (const auto &entry : std::filesystem::directory_iterator(path))
      names.insert(entry.path().filename());
    return names;
  }

  std::string folder;

private:
  std::filesystem::path start = std::filesystem::current_path();
};

template <typename T>
testing::AssertionResult succeeds(const Result<T> &result) {
  if (result)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << result.failure().summary() << "\n"
                                     << result.failure().detail;
}

template <typename T>
testing::AssertionResult failsWith(const Result<T> &result, std::string_view words,
                                   Failure::Kind kind = Failure::Kind::Error) {
  if (result)
    return testing::AssertionFailure() << "it succeeded, and should say: " << words;
  const Failure &failure = result.failure();
  if (failure.kind == kind && failure.summary().find(words) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "kind " << static_cast<int>(failure.kind) << ", "
                                     << failure.summary() << "\nshould say: " << words;
}

template <typename T>
Buffer bufferOf(std::string name, Scalar type, const std::vector<T> &values) {
  auto bytes = std::as_bytes(std::span(values));
  return {std::move(name), type, false, {static_cast<int64_t>(values.size())}, Bytes(bytes)};
}

template <typename T>
std::vector<T> valuesOf(const Buffer &buffer) {
  std::vector<T> values(buffer.bytes.size() / sizeof(T));
  std::ranges::copy(buffer.bytes, std::as_writable_bytes(std::span(values)).begin());
  return values;
}

} // namespace tilecheck
