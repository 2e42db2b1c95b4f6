#include "case/Override.h"
#include "case/TensorFile.h"
#include "support/Text.h"
#include "tests/unit/case/Fixtures.h"

#include <numeric>

namespace tilecheck {
namespace {

using enum Scalar;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

Parameter pointer(std::string name, Scalar type) {
  return {Parameter::Kind::Pointer, type, std::move(name)};
}
Parameter value(std::string name, Scalar type) {
  return {Parameter::Kind::Value, type, std::move(name)};
}

/// A case folder `c` with an F32 buffer `a` and a byte buffer `b`.
class Cases : public InScratchFolder {
protected:
  void SetUp() override {
    InScratchFolder::SetUp();
    std::filesystem::create_directory("c");
    put("c/k.ttir", "module {}\r\n");
    putTensors("c/inputs.safetensors",
               {bufferOf<float>("a", F32, {1, 2, 3, 4}), bufferOf<int8_t>("b", I8, {5, 6, 7, 8})});
  }

  static void putTensors(const std::string &path, const std::vector<Buffer> &buffers) {
    std::vector<const Buffer *> all;
    all.reserve(buffers.size());
    for (const Buffer &buffer : buffers)
      all.push_back(&buffer);
    ASSERT_TRUE(writeSafetensors(path, all));
  }

  static Result<Case> load(const std::string &arguments, const std::string &more = "") {
    put("c/case.json", concat(R"({"format": 1, "kernel": "k.ttir", "grid": [3, 2], "args": [)",
                              arguments, "]", more, "}"));
    return loadCase("c");
  }

  static Result<Launch> launch(const std::string &arguments, std::vector<Parameter> parameters) {
    Result<Case> loaded = load(arguments);
    TILECHECK_TRY(loaded);
    return bind(*loaded, {"f", std::move(parameters)});
  }

  /// The buffer that `--arg x=TEXT` gives a bare kernel.
  static Result<Buffer> given(const std::string &text, Scalar type = F32) {
    Case bare;
    TILECHECK_TRY(applyArgument(bare, {"f", {pointer("x", type)}}, "x=" + text));
    return bare.buffers.at(0);
  }
};

TEST_F(Cases, AFolderBecomesALaunch) {
  auto bound = launch(R"({"buffer": "b"}, {"buffer": "a", "offset": 8, "padding": "nan"},
                         null, {"value": 0})",
                      {pointer("p", I32),
                       {Parameter::Kind::Descriptor, F32, "d"},
                       pointer("q", F32),
                       pointer("r", F32)});
  ASSERT_TRUE(succeeds(bound));
  EXPECT_THAT(bound->grid, ElementsAre(3, 2, 1));
  EXPECT_THAT(valuesOf<float>(bound->buffers[0]), ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(bound->arguments[0].buffer, 1U);
  EXPECT_EQ(bound->arguments[1].buffer, 0U);
  EXPECT_EQ(bound->arguments[1].offset, 8);
  EXPECT_TRUE(bound->arguments[1].padsWithNaN);
  EXPECT_FALSE(bound->arguments[2].buffer || bound->arguments[3].buffer);
  EXPECT_EQ(loadCase("c/case.json")->kernelText, "module {}\r\n");
}

TEST_F(Cases, ADescriptorInIm2colModeKeepsItsWalk) {
  auto entry = [](const char *lower, const char *strides) {
    return concat(R"({"buffer": "a", "im2col": {"lower_corner": )", lower,
                  R"(, "upper_corner": [2, 127], "element_strides": )", strides, "}}");
  };
  Parameter tiled{Parameter::Kind::Descriptor, F32, "d", 1, {16, 8}}, walked = tiled;
  walked.im2colRank = 4;
  std::string good = entry("[-128, 0]", "[1, 8, 2, 1]");
  ASSERT_TRUE(succeeds(saveCase(*load(good), "saved")));
  Result<Launch> bound = bind(*loadCase("saved"), {"f", {walked}});
  ASSERT_TRUE(succeeds(bound));
  EXPECT_EQ(bound->arguments[0].im2col, (Im2col{{-128, 0}, {2, 127}, {1, 8, 2, 1}}));

  EXPECT_TRUE(failsWith(launch(good, {tiled}), "is no descriptor in im2col mode"));
  EXPECT_TRUE(failsWith(launch(R"({"buffer": "a"})", {walked}), "is in im2col mode"));
  EXPECT_TRUE(failsWith(load(R"({"buffer": "a", "im2col": {}})"), "lower_corner"));
  for (const char *lower : {"[-129, 0]", "[0]"})
    EXPECT_TRUE(failsWith(launch(entry(lower, "[1, 1, 1, 1]"), {walked}), "from -128 to 127"));
  for (const char *strides : {"[1, 0, 1, 1]", "[1, 9, 1, 1]", "[1, 1]"})
    EXPECT_TRUE(failsWith(launch(entry("[0, 0]", strides), {walked}), "4 numbers from 1 to 8"));
}

TEST_F(Cases, AnotherKernelCanStandIn) {
  ASSERT_TRUE(succeeds(load("")));
  put("other.ttir", "other");
  std::filesystem::remove("c/k.ttir");
  EXPECT_TRUE(failsWith(loadCase("c"), "c/k.ttir: there is no such file"));
  EXPECT_EQ(loadCase("c", "other.ttir")->kernelText, "other");
  EXPECT_TRUE(loadCase("other.ttir")->folder.empty());
  EXPECT_TRUE(failsWith(loadCase("."), "it has no case.json"));
}

TEST_F(Cases, ValuesGetTheBitsOfTheirType) {
  for (const auto &[text, type, bits] : std::vector<std::tuple<std::string, Scalar, uint64_t>>{
           {"-1", I32, 0xffffffff},
           {"4294967295", I32, 0xffffffff},
           {"-128", I8, 0x80},
           {"9007199254740993", I64, 0x20000000000001},
           {"18446744073709551615", I64, ~0ULL},
           {"-9223372036854775808", I64, 1ULL << 63},
           {"4.0", I16, 4},
           {"true", I1, 1},
           {"0", I1, 0},
           {"0.1", F32, 0x3dcccccd},
           {"0.1", F16, 0x2e66},
           {"3", BF16, 0x4040},
           {"0.1", F64, 0x3fb999999999999a},
           {"-0.0", F32, 0x80000000},
           {"\"inf\"", F16, 0x7c00},
           {"-Infinity", F32, 0xff800000}}) {
    auto bound = launch(concat("{\"value\": ", text, "}"), {value("n", type)});
    ASSERT_TRUE(succeeds(bound));
    EXPECT_EQ(bound->arguments[0].bits, bits) << text;
  }
  EXPECT_GT(launch("{\"value\": NaN}", {value("n", F16)})->arguments[0].bits & 0x7fff, 0x7c00U);
}

TEST_F(Cases, ArgumentsThatDoNotFitAreRefused) {
  for (const auto &[text, parameter, words] :
       std::vector<std::tuple<std::string, Parameter, std::string>>{
           {R"({"value": 4294967296})", value("n", I32), "args[0]: n (i32): 4294967296 is out of"},
           {R"({"value": -129})", value("n", I8), "from -128 to 255"},
           {R"({"value": 18446744073709551616})", value("n", I64), "out of range"},
           {R"({"value": -9223372036854775809})", value("n", I64), "out of range"},
           {R"({"value": 2})", value("n", I1), "out of range"},
           {R"({"value": 1.5})", value("n", I32), "not a whole number"},
           {R"({"value": "nan"})", value("n", I32), "not a whole number"},
           {R"({"value": true})", value("n", F32), "true is a value of i1"},
           {R"({"value": 70000})", value("n", F16), "largest number is 65504"},
           {R"({"value": "12"})", value("n", I32), "args[0].value: expected a number"},
           {R"({"buffer": "a"})", value("n", I32), "takes a number"},
           {R"({"value": 64})", pointer("p", F32), "takes a buffer, not 64"},
           {R"({"buffer": "z"})", pointer("p", F32),
            "no buffer \"z\"; add it, or name one of: a, b"},
           {R"({"buffer": "a", "offset": 17})", pointer("p", F32), "from 0 to 16"},
           {R"({"buffer": "a", "offset": -4})", pointer("p", F32), "args[0].offset"},
           {R"({"buffer": "a", "padding": "nan"})", pointer("p", F32), "cannot pad with NaN"},
           {R"({"buffer": "a", "value": 1})", pointer("p", F32), "expected either"},
           {R"({"buffer": "a"})", pointer("p", F16), "a buffer of F32; convert it to f16"},
           {R"({"buffer": "a"})", pointer("p", F64), "a buffer of F32; convert it to f64"},
           {"", pointer("p", F32), "c/case.json: args: the case has 0 arguments, but f takes 1"},
           {"null, null", pointer("p", F32), "has 2 arguments, but f takes 1"}})
    EXPECT_TRUE(failsWith(launch(text, {parameter}), words));
}

TEST_F(Cases, BuffersMayBeViewedAsOtherTypes) {
  EXPECT_TRUE(succeeds(launch(R"({"buffer": "a"})", {pointer("p", I32)})));
  EXPECT_TRUE(succeeds(launch(R"({"buffer": "a"})", {pointer("p", I8)})));
  EXPECT_TRUE(succeeds(
      launch(R"({"buffer": "a"}, {"buffer": "a"})", {pointer("p", F16), pointer("q", F32)})));
}

TEST_F(Cases, BadKeysAreNamed) {
  for (const auto &[text, words] : std::vector<std::pair<std::string, std::string>>{
           {R"({"format": 2})", "c/case.json: format: format 2 is unknown"},
           {R"({"format": "1"})", "format: expected the number 1"},
           {R"({"format": 1})", "kernel: this key is missing"},
           {R"({"format": 1, "kernel": "k", "entry": 3})", "entry: expected a string"},
           {R"({"format": 1, "kernel": "k", "grid": [1, 1, 1, 1]})", "one to three sizes"},
           {R"({"format": 1, "kernel": "k", "grid": [1, 65536]})", "grid[1]: expected a whole"},
           {R"({"format": 1, "kernel": "k", "grid": [-1]})", "grid[0]"},
           {R"({"format": 1, "kernel": "k", "grid": [1], "options": []})", "options: expected"},
           {R"({"format": 1, "kernel": "k", "grid": [1], "args": {}})", "args: expected a list"}}) {
    put("c/case.json", text);
    EXPECT_TRUE(failsWith(loadCase("c"), words));
  }
}

TEST_F(Cases, ARecordingHoldsWhatChangedAndKeepsOtherKeys) {
  Result<Case> source = load(R"({"buffer": "a", "name": "why"})", R"(, "note": [1.0, NaN])");
  EXPECT_TRUE(failsWith(readOutputs(*source), "has no recording"));
  std::vector<Buffer> after = source->buffers;
  after[1].bytes[0] = std::byte{9};
  ASSERT_TRUE(succeeds(applyOption(*source, "num_warps=8")));
  ASSERT_TRUE(succeeds(storeRecording(*source, {"cuda:90", "3.6.0", "A \"GPU\""}, after)));

  EXPECT_EQ(readSafetensors("c/outputs.safetensors")->size(), 1U);
  EXPECT_THAT(get("c/case.json"), AllOf(HasSubstr(R"("note": [1.0, NaN])"), HasSubstr("\"why\"")));
  source = loadCase("c");
  EXPECT_EQ(source->recorded->device, "A \"GPU\"");
  EXPECT_EQ(source->options.at("num_warps"), 8);
  auto outputs = readOutputs(*source);
  EXPECT_THAT(valuesOf<float>(outputs->at(0)), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(valuesOf<int8_t>(outputs->at(1)), ElementsAre(9, 6, 7, 8));

  ASSERT_TRUE(applyGrid(*source, "3,2,1"));
  EXPECT_TRUE(succeeds(readOutputs(*source)));
  ASSERT_TRUE(applyGrid(*source, "4"));
  EXPECT_TRUE(failsWith(readOutputs(*source), "leave out --arg and --grid"));
  EXPECT_TRUE(failsWith(storeRecording(*source, {}, after), "leave out --arg and --grid"));
}

TEST_F(Cases, OutputsMustMatchTheInputs) {
  for (const auto &[buffer, words] : std::vector<std::pair<Buffer, std::string>>{
           {bufferOf<float>("z", F32, {1}), "z: inputs.safetensors has no such buffer"},
           {bufferOf<float>("a", F32, {1}), "this is 1 x F32, but in inputs.safetensors it is 4"},
           {bufferOf<int>("a", I32, {1, 2, 3, 4}), "this is 4 x I32"}}) {
    putTensors("c/outputs.safetensors", {buffer});
    EXPECT_TRUE(failsWith(readOutputs(*load("")), words));
  }
}

TEST_F(Cases, ASavedCaseLoadsAsItWas) {
  Result<Case> source =
      load(R"({"buffer": "a", "offset": 4, "padding": "nan"}, {"value": 18446744073709551615},
              {"value": "-inf"}, {"value": 0.1}, {"value": false}, null)",
           R"(, "entry": "f", "target": "hip:gfx942", "options": {"a": [1]}, "note": 1.50)");
  ASSERT_TRUE(succeeds(saveCase(*source, "d", &source->buffers)));
  EXPECT_TRUE(hasOutputs(*loadCase("d")));
  ASSERT_TRUE(succeeds(saveCase(*source, "d")));
  EXPECT_THAT(listing("d"), ElementsAre("case.json", "inputs.safetensors", "kernel.ttir"));
  Result<Case> copy = loadCase("d");
  ASSERT_TRUE(succeeds(copy));
  for (size_t index = 0; index < source->arguments.size(); ++index)
    EXPECT_TRUE(copy->arguments.at(index).value == source->arguments[index].value) << index;
  EXPECT_EQ(std::tie(copy->entry, copy->target, copy->grid, copy->kernelText),
            std::tie(source->entry, source->target, source->grid, source->kernelText));
  EXPECT_TRUE(copy->options == source->options);
  EXPECT_THAT(get("d/case.json"), HasSubstr("\"note\": 1.50"));
  EXPECT_EQ(get("d/inputs.safetensors"), get("c/inputs.safetensors"));
}

TEST_F(Cases, ABareKernelTakesItsArgumentsFromTheCommandLine) {
  Signature signature{"f", {pointer("x", I16), pointer("y", F32), value("n", I32)}};
  Case bare = *loadCase("c/k.ttir");
  ASSERT_TRUE(succeeds(applyArgument(bare, signature, "arg0=[1, -2, 0x10]")));
  EXPECT_TRUE(failsWith(bind(bare, signature), "c/k.ttir: no value is given for y, n;"));
  ASSERT_TRUE(succeeds(applyArgument(bare, signature, "y=null")));
  ASSERT_TRUE(succeeds(applyArgument(bare, signature, "2=7")));
  Result<Launch> bound = bind(bare, signature);
  ASSERT_TRUE(succeeds(bound));
  EXPECT_EQ(bound->buffers.at(0).name, "x");
  EXPECT_THAT(valuesOf<int16_t>(bound->buffers[0]), ElementsAre(1, -2, 16));
  EXPECT_EQ(bound->arguments[2].bits, 7U);
  EXPECT_TRUE(failsWith(applyArgument(bare, signature, "3=1"), "or one of: x, y, n"));
  EXPECT_TRUE(failsWith(applyArgument(bare, signature, "n"), "expected NAME=VALUE"));
  EXPECT_TRUE(failsWith(applyArgument(bare, signature, "n=zeros(4)"), "n (i32) takes a number"));
}

TEST_F(Cases, ReplacingABufferLeavesItsOtherUsersAlone) {
  Signature signature{"f", {pointer("x", F32), pointer("y", F32)}};
  Case source = *load(R"({"buffer": "a", "offset": 4}, {"buffer": "a"})");
  ASSERT_TRUE(succeeds(applyArgument(source, signature, "x=full(1.5)")));
  EXPECT_THAT(valuesOf<float>(source.buffers.at(0)), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(valuesOf<float>(source.buffers.at(2)), ElementsAre(1.5, 1.5, 1.5));
  ASSERT_TRUE(succeeds(applyArgument(source, signature, "y=iota")));
  EXPECT_EQ(source.buffers[0].name, "a");
  EXPECT_THAT(valuesOf<float>(source.buffers[0]), ElementsAre(0, 1, 2, 3));
  EXPECT_TRUE(source.launchIsChanged);
}

TEST_F(Cases, BuffersComeFromFiles) {
  EXPECT_THAT(valuesOf<int8_t>(*given("c/inputs.safetensors:b")), ElementsAre(5, 6, 7, 8));
  EXPECT_TRUE(failsWith(given("c/inputs.safetensors"), "FILE:TENSOR (the file has a, b)"));
  putTensors("one.safetensors", {bufferOf<float>("any", F32, {9})});
  EXPECT_THAT(valuesOf<float>(*given("one.safetensors")), ElementsAre(9));
  EXPECT_TRUE(failsWith(given("one.safetensors:b"), "no tensor named b"));
  EXPECT_TRUE(failsWith(given("absent.npy"), "absent.npy: there is no such file"));
}

TEST_F(Cases, DistributionsHaveTheirMomentsAndRanges) {
  std::vector<double> normal = valuesOf<double>(*given("normal(40000)", F64));
  double mean = std::reduce(normal.begin(), normal.end()) / 40000;
  double square = std::inner_product(normal.begin(), normal.end(), normal.begin(), 0.0) / 40000;
  EXPECT_NEAR(mean, 0, 0.02);
  EXPECT_NEAR(square, 1, 0.03);
  EXPECT_NEAR(std::ranges::count_if(normal, [](double x) { return std::abs(x) > 2; }), 1820, 170);
  EXPECT_THAT(valuesOf<float>(*given("uniform(500, -3, -1)")),
              Each(AllOf(testing::Ge(-3), testing::Le(-1))));
  std::vector<int8_t> drawn = valuesOf<int8_t>(*given("randint(500,-1,2)", I8));
  EXPECT_THAT(std::set(drawn.begin(), drawn.end()), ElementsAre(-1, 0, 1));
  // The C++ standard states the 10000th number of mt19937_64 for the seed 5489.
  EXPECT_EQ(valuesOf<uint64_t>(*given("randint(10000,0,0x100000000,seed=5489)", I64)).back(),
            9981545732273789042U % 0x100000000);
}

TEST_F(Cases, DistinctNumbersAndOffsetsSuitIndices) {
  std::vector<int32_t> distinct = valuesOf<int32_t>(*given("distinct(64)", I32));
  std::vector<int32_t> counted = valuesOf<int32_t>(*given("iota(64)", I32));
  EXPECT_NE(distinct, counted);
  EXPECT_THAT(distinct, testing::UnorderedElementsAreArray(counted));
  distinct.resize(13);
  EXPECT_EQ(valuesOf<int32_t>(*given("distinct(13)", I32)), distinct);

  std::vector<int32_t> steps = valuesOf<int32_t>(*given("offsets(200,2,5)", I32));
  EXPECT_EQ(steps.front(), 0);
  std::adjacent_difference(steps.begin(), steps.end(), steps.begin());
  EXPECT_THAT(std::set(steps.begin() + 1, steps.end()), ElementsAre(2, 3, 4));
}

TEST_F(Cases, BadInlineBuffersAreRefused) {
  for (const auto &[text, words] : std::vector<std::pair<std::string, std::string>>{
           {"zeros()", "write zeros(N)"},
           {"randint(4,1)", "write randint(N,LO,HI)"},
           {"zeros(-1)", "count of elements"},
           {"normal(4)", "use randint"},
           {"randint(4,2,2)", "the lower one first"},
           {"randint(1,0,1000)", "999 is out of range"},
           {"[1,x]", "\"x\" is not a number"},
           {"[1", "closing bracket"},
           {"[0.5]", "not a whole number"},
           {"ones(4)", "one of zeros(N)"}})
    EXPECT_TRUE(failsWith(given(text, I8), words));
  EXPECT_TRUE(failsWith(given("zeros(9000000000000000000)"), "4 GiB", Failure::Kind::Inconclusive));
}

TEST(Overrides, OptionsAndGridsAreParsed) {
  Case source;
  for (const char *option : {"a=8", "b=False", "c=tf32", "d=[2, 1]", "e=None"})
    ASSERT_TRUE(succeeds(applyOption(source, option)));
  EXPECT_EQ(jsonText(toJson(source.options)), R"({"a":8,"b":false,"c":"tf32","d":[2,1],"e":null})");
  EXPECT_TRUE(failsWith(applyOption(source, "a"), "expected NAME=VALUE"));
  for (const char *grid : {"", "1,2,3,4", "-1", "1,65536", "2147483648", "2x2"})
    EXPECT_TRUE(failsWith(applyGrid(source, grid), "expected X,")) << grid;
}

} // namespace
} // namespace tilecheck
