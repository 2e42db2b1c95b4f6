#include "case/LargePages.h"
#include "case/TensorFile.h"
#include "support/Json.h"
#include "support/Text.h"
#include "tests/unit/case/Fixtures.h"

#include <csignal>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

namespace tilecheck {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using Files = InScratchFolder;
using Tensors = InScratchFolder;

TEST_F(Files, TextReadsTheSameHoweverItWasSaved) {
  for (const std::string &saved : {"a b\né\n"s, "a b\né\n\0"s,
                                   "\xef\xbb\xbf"
                                   "a b\r\né\r\n"s,
                                   "a\u00a0b\u200b\ré\r"s,
                                   "\xff\xfe"
                                   "a\0 \0b\0\r\0\n\0\xe9\0\n\0"s,
                                   "\xfe\xff\0a\0 \0b\0\n\0\xe9\0\n"s}) {
    put("text", saved);
    EXPECT_EQ(*readText("text", 100), "a b\né\n") << printable(saved);
  }
}

TEST_F(Files, WhatCannotBeReadIsNamed) {
  put("binary", "\x7f"
                "ELF\0\0"s);
  put("odd", "\xff\xfe"
             "a\0b"s);
  EXPECT_TRUE(failsWith(readText("binary", 100), "binary: this is binary data"));
  put("unmarked", "a\0b\0"s);
  EXPECT_TRUE(failsWith(readText("unmarked", 100), "save it as UTF-8"));
  EXPECT_TRUE(failsWith(readText("odd", 100), "damaged UTF-16"));
  EXPECT_TRUE(failsWith(readText("absent", 100), "absent: there is no such file"));
  EXPECT_TRUE(failsWith(readText(".", 1 << 20), "this is a folder"));
  EXPECT_TRUE(succeeds(readFile("binary", 6)));
  EXPECT_TRUE(failsWith(readFile("binary", 5), "limit of 5 bytes", Failure::Kind::Inconclusive));
  EXPECT_TRUE(failsWith(readFile("/dev/zero", 1024), "1 KiB", Failure::Kind::Inconclusive));
}

TEST_F(Files, WritingKeepsLinksPipesAndPermissions) {
  put("real", "old");
  fs::permissions("real", fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real", "link");
  put("link", "new");
  EXPECT_TRUE(fs::is_symlink("link"));
  EXPECT_EQ(get("real"), "new");
  EXPECT_EQ(fs::status("real").permissions(), fs::perms::owner_read | fs::perms::owner_write);

  ASSERT_EQ(mkfifo("pipe", 0600), 0);
  FileHandle reader(open("pipe", O_RDONLY | O_NONBLOCK));
  put("pipe", "abc");
  std::string received(3, ' ');
  EXPECT_EQ(read(reader.get(), received.data(), 3), 3);
  EXPECT_EQ(received, "abc");
  EXPECT_THAT(listing(), ElementsAre("link", "pipe", "real"));
}

TEST_F(Files, AFailedWriteLeavesNothing) {
  EXPECT_TRUE(failsWith(writeFile("no/file", "x"), "no/file: cannot write it: the folder"));
  put("kept", "old");

  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  rlimit small{4, before.rlim_max};
  auto *handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  Status file = writeFile("kept", "more than fits");
  Status second = [] {
    OutputFolder folder("made");
    return folder.add("a", "1") ? folder.add("b", "more than fits") : Status();
  }();
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);

  EXPECT_TRUE(failsWith(file, "free some space"));
  EXPECT_TRUE(failsWith(second, "made/b: cannot write it"));
  EXPECT_EQ(get("kept"), "old");
  EXPECT_THAT(listing(), ElementsAre("kept"));
}

TEST(Json, MembersKeepTheirOrderAndText) {
  auto document = parseJson("{\"z\": [1.0, {\"a\": NaN}],\u00a0\"a:,}\": \"NaN\\\"\u00a0\"}", "f");
  ASSERT_TRUE(succeeds(document));
  EXPECT_EQ(jsonText(document->members),
            "{\n \"z\": [1.0, {\"a\": NaN}],\n \"a:,}\": \"NaN\\\"\u00a0\"\n}\n");
  EXPECT_EQ(document->object.getString("a:,}"), "NaN\"\u00a0");
}

TEST(Json, DamageIsLocated) {
  EXPECT_TRUE(failsWith(parseJson("{\n\"a\": 1,\n}", "f"), "f:3:"));
  EXPECT_EQ(parseJson("{\n\"a\": 1,\n}", "f").failure().place, SourceLoc("f", 3, 1));
  EXPECT_TRUE(failsWith(parseJson(R"({"a": 1, "a": 2})", "f"), "\"a\" appears twice"));
  EXPECT_TRUE(failsWith(parseJson("[1]", "f"), "expected a JSON object"));
  EXPECT_TRUE(failsWith(parseJson("", "f"), "not valid JSON"));
  EXPECT_TRUE(failsWith(parseJson(std::string(1000000, '['), "f"), "nested more than 64"));
}

std::string safetensors(const std::string &header, const std::string &data) {
  uint64_t length = header.size();
  return std::string(reinterpret_cast<char *>(&length), 8) + header + data;
}

std::string entry(const std::string &name, const std::string &dtype, const std::string &shape,
                  int begin, int end) {
  return concat("\"", name, R"(":{"data_offsets":[)", begin, ",", end, R"(],"dtype":")", dtype,
                R"(","shape":)", shape, "}");
}

TEST_F(Tensors, EveryDtypeIsReadAndWrittenBack) {
  using enum Scalar;
  for (const auto &[dtype, type, isUnsigned] :
       std::vector<std::tuple<std::string, Scalar, bool>>{{"BOOL", I1, false},
                                                          {"I8", I8, false},
                                                          {"U8", I8, true},
                                                          {"I16", I16, false},
                                                          {"U16", I16, true},
                                                          {"I32", I32, false},
                                                          {"U32", I32, true},
                                                          {"I64", I64, false},
                                                          {"U64", I64, true},
                                                          {"F8_E4M3", F8E4M3FN, false},
                                                          {"F8_E5M2", F8E5M2, false},
                                                          {"F8_E4M3FNUZ", F8E4M3FNUZ, false},
                                                          {"F8_E5M2FNUZ", F8E5M2FNUZ, false},
                                                          {"F16", F16, false},
                                                          {"BF16", BF16, false},
                                                          {"F32", F32, false},
                                                          {"F64", F64, false}}) {
    std::string header =
        "{" + entry("t", dtype, concat("[1,", 8 / byteWidth(type), "]"), 0, 8) + "}";
    header.resize((header.size() + 7) / 8 * 8, ' ');
    put("in", safetensors(header, "12345678"));
    auto buffers = readSafetensors("in");
    ASSERT_TRUE(succeeds(buffers));
    const Buffer *buffer = &buffers->at(0);
    EXPECT_EQ(std::pair(buffer->type, buffer->isUnsigned), std::pair(type, isUnsigned)) << dtype;
    ASSERT_TRUE(succeeds(writeSafetensors("out", {&buffer, 1})));
    EXPECT_EQ(get("out"), get("in"));
  }
}

TEST_F(Tensors, ScalarsEmptyTensorsAndMetadataAreRead) {
  put("t", safetensors(concat(R"({"__metadata__":{"a":"b"},)", entry("late", "U8", "[]", 1, 2), ",",
                              entry("none", "F32", "[0,3]", 1, 1), ",",
                              entry("early", "U8", "[1]", 0, 1), "}"),
                       "xy"));
  auto buffers = readSafetensors("t");
  ASSERT_TRUE(succeeds(buffers));
  EXPECT_THAT(valuesOf<char>(buffers->at(0)), ElementsAre('y'));
  EXPECT_THAT(buffers->at(1).bytes, IsEmpty());
  EXPECT_THAT(valuesOf<char>(buffers->at(2)), ElementsAre('x'));
}

TEST_F(Tensors, DamageIsRefusedWithItsCause) {
  std::string a = entry("a", "I16", "[2]", 0, 4);
  auto file = [](const std::string &entries, const std::string &data = "1234") {
    return safetensors("{" + entries + "}", data);
  };
  for (const auto &[content, cause] : std::vector<std::pair<std::string, std::string>>{
           {file(a, "12345"), "1 byte after its last tensor"},
           {file(a + "," + entry("b", "U8", "[2]", 2, 4)), "b overlaps"},
           {file(entry("a", "U8", "[2]", 2, 4)), "gap of 2 bytes"},
           {file(concat(a, ",", a)), "appears twice"},
           {file(entry("a", "I16", "[3]", 0, 4)), "t: a: the shape [3] of I16 does not fit"},
           {file(entry("a", "U8", "[4611686018427387905,4]", 0, 4)), "does not fit"},
           {file(entry("a", "U8", "[-4]", 0, 4)), "none negative"},
           {file(entry("a", "U8", "[4]", 4, 0)), "a begin and an end"},
           {file(entry("a", "C64", "[1]", 0, 4)), "\"C64\" is not supported"},
           {file("\"a\":3"), "no dtype"},
           {safetensors(std::string(100000, '['), ""), "nested"},
           {std::string(16, '\xff'), "not a safetensors file"},
           {"version 1 of a pointer", "git lfs pull"}}) {
    put("t", content);
    EXPECT_TRUE(failsWith(readSafetensors("t"), cause));
  }
  for (size_t length = 0; length < file(a).size(); ++length) {
    put("t", file(a).substr(0, length));
    EXPECT_TRUE(failsWith(readSafetensors("t"), "truncated")) << length;
  }
}

TEST_F(Tensors, TooMuchDataIsRefusedUnread) {
  std::string header = R"({"a":{"dtype":"U8","shape":[4294967297],"data_offsets":[0,4294967297]}})";
  put("t", safetensors(header, ""));
  fs::resize_file("t", 8 + header.size() + maxBufferBytes + 1);
  EXPECT_TRUE(failsWith(readSafetensors("t"), "limit of 4 GiB", Failure::Kind::Inconclusive));
}

std::string npy(const std::string &descr, const std::string &isFortran, const std::string &shape,
                const std::string &data) {
  std::string header =
      concat("{'descr': ", descr, ", 'fortran_order': ", isFortran, ", 'shape': ", shape, ", }\n");
  return concat("\x93NUMPY\1\0"s, static_cast<char>(header.size()), '\0', header, data);
}

TEST_F(Tensors, MoveToLargePagesWithoutHarmToTheirNeighbours) {
  std::vector<Buffer> buffers;
  for (size_t size : {largePageBytes + 5, 2 * largePageBytes + 4097, largePageBytes}) {
    Bytes bytes(size);
    for (size_t index = 0; index < size; ++index)
      bytes[index] = static_cast<std::byte>(1 + index % 251);
    buffers.push_back({concat("t", size), Scalar::I8, false, {int64_t(size)}, std::move(bytes)});
  }
  ASSERT_TRUE(
      writeSafetensors("t", llvm::to_vector_of<const Buffer *>(llvm::make_pointer_range(buffers))));
  Result<std::vector<Buffer>> read = readSafetensors("t");
  ASSERT_TRUE(read);
  for (unsigned threads : {1, 3}) {
    // A change that is only in memory has to survive too.
    (*read)[1].bytes[9000] = buffers[1].bytes[9000] = static_cast<std::byte>(threads);
    moveToLargePages((*read)[1].bytes, threads);
    for (auto [actual, expected] : llvm::zip_equal(*read, buffers))
      EXPECT_TRUE(actual.bytes == expected.bytes) << actual.name;
  }
}

TEST_F(Tensors, NpyComesOutRowMajorAndLittleEndian) {
  put("a.npy", npy("'>u2'", "True", "(2, 3)", "\0\1\0\4\0\2\0\5\0\3\1\6"s));
  Result<Buffer> buffer = readNpy("a.npy");
  ASSERT_TRUE(succeeds(buffer));
  EXPECT_EQ(dtypeOf(*buffer), "U16");
  EXPECT_THAT(buffer->shape, ElementsAre(2, 3));
  EXPECT_THAT(valuesOf<uint16_t>(*buffer), ElementsAre(1, 2, 3, 4, 5, 0x106));

  put("a.npy", npy("'<f4'", "False", "()", "\0\0\xc0\x3f"s));
  EXPECT_THAT(valuesOf<float>(*readNpy("a.npy")), ElementsAre(1.5));
}

TEST_F(Tensors, DamagedNpyIsRefused) {
  for (const auto &[content, cause] : std::vector<std::pair<std::string, std::string>>{
           {npy("'<f4'", "False", "(2,)", "1234"), "truncated"},
           {npy("'<f4'", "False", "(-1,)", "1234"), "header is damaged"},
           {npy("'|O'", "False", "(1,)", "1234"), "|O is not supported"},
           {npy("[('x', '<f4')]", "False", "(1,)", "1234"), "is not supported"},
           {"PK\3\4 a zip file", "not a .npy file"}}) {
    put("a.npy", content);
    EXPECT_TRUE(failsWith(readNpy("a.npy"), cause));
  }
}

} // namespace
} // namespace tilecheck
