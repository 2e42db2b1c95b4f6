// Code objects that are not what they should be.
#include "emulator/amdgcn/Loader.h"

#include "tests/unit/amdgcn/Harness.h"

#include <gmock/gmock.h>

namespace tilecheck::emulator::amdgcn {
namespace {

using testing::HasSubstr;

constexpr const char *body = "v_lshlrev_b32 v1, 2, v0\nglobal_store_dword v1, v0, s[4:5]";

std::string problemOf(std::string_view bytes, const std::string &entry = {}) {
  Result<Disassembly> loaded = load(bytes, "given", entry);
  return loaded ? "" : loaded.failure().summary();
}

TEST(Loader, DescribesTheKernel) {
  Result<Disassembly> loaded = load(*codeObjectOf(body, 2, cdna4), "given", "test");
  ASSERT_TRUE(loaded);
  EXPECT_EQ(loaded->program->interface.target, "hip:gfx950");
  EXPECT_THAT(loaded->program->interface.parameterBytes, testing::ElementsAre(8, 8));
  EXPECT_THAT(loaded->listing, HasSubstr("  global_store_dword v1, v0, s[4:5] //"));
}

TEST(Loader, SaysWhatIsWrong) {
  std::string bytes = *codeObjectOf(body, 1);
  EXPECT_EQ(problemOf(".version 8.0"), "given: this is not a code object (an hsaco)");
  EXPECT_THAT(problemOf(bytes, "other"), HasSubstr("has no kernel other, only test"));
  EXPECT_THAT(problemOf(bytes.substr(0, bytes.size() / 2)), HasSubstr("is damaged"));
  bytes.replace(bytes.find("gfx942"), 6, "gfx90a");
  EXPECT_THAT(problemOf(bytes), HasSubstr("hip:gfx90a is not emulated"));
}

TEST(Loader, AKeyOfTheMetadataIsText) {
  std::string bytes = *codeObjectOf(body, 1);
  // As long as the key and its length: an array that holds a shorter text.
  for (const char *key : {"\xad"
                          "amdhsa.target",
                          "\xae"
                          "amdhsa.kernels"})
    bytes.replace(bytes.find(key), 2, {'\x91', static_cast<char>(key[0] - 1)});
  EXPECT_THAT(problemOf(bytes), HasSubstr("its metadata cannot be read"));
}

TEST(Loader, RefusesADescriptorThatItCannotFollow) {
  EXPECT_THAT(problemOf(*codeObjectOf(body, 1, {.directives = ".amdhsa_tg_split 1"})),
              HasSubstr("tgsplit"));
  EXPECT_THAT(problemOf(*codeObjectOf(body, 1, {.scratchBytes = 1 << 20})),
              HasSubstr("more LDS or scratch"));
}

TEST(Loader, NoDamagedByteStopsIt) {
  const std::string bytes = *codeObjectOf(body, 1);
  size_t refused = 0;
  for (size_t at = 0; at < bytes.size(); ++at) {
    std::string damaged = bytes;
    damaged[at] ^= '\x90';
    refused += !problemOf(damaged).empty();
  }
  EXPECT_GT(refused, 0);
}

} // namespace
} // namespace tilecheck::emulator::amdgcn
