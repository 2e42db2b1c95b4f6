#include "fuzz/mutate/Mutate.h"

#include "case/CaseTree.h"
#include "compiler/kernel/CompiledKernel.h"
#include "fuzz/generate/Weights.h"
#include "fuzz/mutate/LaunchStats.h"
#include "fuzz/mutate/Mutant.h"
#include "oracle/reference/Subject.h"
#include "support/File.h"
#include "support/FloatFormat.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/ThreadPool.h"

namespace tilecheck::mutate {
namespace {

using generate::Random;

constexpr uint64_t mostKernelBytes = 1 << 20, mostBufferBytes = 4 << 20;
constexpr uint64_t mostBytesInAll = uint64_t{1} << 30;
constexpr uint64_t parentSteps = 1'000'000, mutantSteps = 3 * parentSteps;

struct Original {
  std::string name;
  Case source;
  LaunchStats trial;
};

uint64_t bufferBytes(const Case &source) {
  uint64_t bytes = 0;
  for (const Buffer &buffer : source.buffers)
    bytes += buffer.bytes.size();
  return bytes;
}

Status checkSize(uint64_t bytes, uint64_t limit, const char *what) {
  if (bytes > limit)
    return inconclusive("", concat(what, " more than ", byteSize(limit)));
  return {};
}

Result<Original> load(const TreeEntry &entry) {
  if (entry.kind == TreeEntry::Kind::Unreadable)
    return badInput("", entry.problem);
  bool isBare = entry.kind == TreeEntry::Kind::Kernel;
  // What is far too large is not even read.
  if (uint64_t bytes = 0;
      !llvm::sys::fs::file_size(isBare ? entry.path : joinPath(entry.path, inputsFileName), bytes))
    TILECHECK_TRY(checkSize(bytes, 2 * mostBufferBytes, "a file of it has"));
  Notes ignoredNotes;
  CaseRequest request{.input = entry.path};
  Case opened = TILECHECK_GET(openCase(request, ignoredNotes));
  TILECHECK_TRY(checkSize(opened.kernelText.size(), mostKernelBytes, "its IR has"));
  Subject subject =
      TILECHECK_GET(prepare(std::move(opened), request, CaseBuffers::Keep, ignoredNotes));
  Case &whole = subject.source;
  TILECHECK_TRY(checkSize(bufferBytes(whole), mostBufferBytes, "its buffers have"));

  // A mutant has no recording, and nothing else of the folder that it came from.
  std::string target = targetOf(request, whole);
  Case source{.kernelPath = kernelFileName(whole),
              .kernelText = std::move(whole.kernelText),
              .entry = whole.entry,
              .grid = whole.grid,
              .arguments = whole.arguments,
              .target = target.empty() ? Target().name() : target,
              .options = whole.options,
              .firstStage = whole.firstStage,
              .buffers = std::move(whole.buffers)};
  Result<LaunchStats> trial = tryLaunch(source, parentSteps);
  // The advice on --max-steps does not hold here.
  if (!trial && trial.failure().cause == Cause::StepLimit)
    return inconclusive("", concat("it takes more than ", parentSteps, " steps"));
  TILECHECK_TRY(trial);
  return Original{entry.name, std::move(source), *trial};
}

std::string digestOf(const Original &original) {
  const Case &source = original.source;
  std::string text =
      concat(original.name, "\n", source.kernelText, "\n", source.entry, " ", source.target, " ",
             source.firstStage, jsonText(toJson(source.options)));
  for (uint32_t size : source.grid)
    text += concat(" ", size);
  for (const CaseArgument &argument : source.arguments) {
    if (const auto *address = std::get_if<CaseArgument::Address>(&argument.value))
      text += concat(" ", address->buffer, "+", address->offset, address->padsWithNaN ? "n" : "");
    else if (const auto *number = std::get_if<Number>(&argument.value))
      text += concat(" ", spell(*number));
  }
  for (const Buffer &buffer : source.buffers)
    text +=
        concat(" ", buffer.name, " ",
               hashOf({reinterpret_cast<const char *>(buffer.bytes.data()), buffer.bytes.size()}));
  return hashOf(text);
}

/// Shuffling keeps what a kernel expects of each element, such as an index's range. Small whole
/// numbers make most arithmetic exact.
void varyData(Case &launch, bool variesIntegers, Random &random) {
  bool isWhole = random.percent(50);
  int64_t lowest = random.oneOf({-3, 1});
  for (Buffer &buffer : launch.buffers) {
    if (!isFloat(buffer.type) && !variesIntegers)
      continue;
    size_t width = byteWidth(buffer.type);
    auto at = [&](size_t index) { return buffer.bytes.data() + index * width; };
    for (size_t count = buffer.elementCount(); count > 0; --count) {
      if (isWhole && buffer.type > Scalar::F4E2M1) {
        uint64_t bits = encodeFloat(static_cast<double>(random.between(lowest, 4)), buffer.type);
        std::memcpy(at(count - 1), &bits, width);
      } else if (size_t other = random.below(count); other != count - 1) {
        std::swap_ranges(at(count - 1), at(count), at(other));
      }
    }
  }
}

class FolderMutator : public Mutator {
public:
  FolderMutator(std::string folder, std::vector<Original> originals)
      : folder(std::move(folder)), originals(std::move(originals)) {}

  Result<generate::Program> mutate(uint64_t seed,
                                   const generate::Settings &settings) const override {
    constexpr unsigned mostKernels = 16;
    Random random(seed);
    auto order = llvm::to_vector(llvm::seq(originals.size()));
    random.shuffle(order);
    unsigned tried = 0;
    for (size_t turn = 0; tried < mostKernels && (tried > 0 || turn < order.size()); ++turn) {
      const Original &original = originals[order[turn % order.size()]];
      Parent parent = TILECHECK_GET(Parent::read(original.source));
      if (!settings.target.empty() && !parent.suits(settings.target))
        continue;
      ++tried;
      if (std::optional<Mutant> mutant = findMutant(original, parent, settings, random))
        return complete(std::move(*mutant), original, settings, Random(seed, 1));
    }
    if (tried == 0)
      return badInput(folder, concat("every kernel here has ops or layouts of another target than ",
                                     settings.target));
    return inconclusive(folder, concat("seed ", seed, " found no mutant that is well defined"));
  }

  std::string fingerprint() const override {
    std::string digests;
    for (const Original &original : originals)
      digests += digestOf(original);
    return hashOf(digests);
  }

private:
  static bool passes(const Case &launch, const Original &original) {
    Result<LaunchStats> trial = tryLaunch(launch, mutantSteps);
    return trial && trial->keepsUpWith(original.trial);
  }

  static std::optional<Mutant> findMutant(const Original &original, const Parent &parent,
                                          const generate::Settings &settings, Random &random) {
    std::string target = settings.target;
    if (target.empty()) {
      target = random.pick(generate::targetWeights()).name;
      if (random.percent(30) || !parent.suits(target))
        target = original.source.target;
    }
    // The fewer rules, the likelier the mutant is defined.
    for (int most : {6, 6, 5, 4, 3, 2, 2, 1}) {
      std::optional<Mutant> mutant = parent.mutate(random.between(1, most), target, random);
      if (!mutant)
        continue;
      for (const auto &[name, value] : settings.options)
        mutant->launch.options.insert_or_assign(name, value);
      if (passes(mutant->launch, original))
        return mutant;
    }
    return std::nullopt;
  }

  static generate::Program complete(Mutant mutant, const Original &original,
                                    const generate::Settings &settings, Random random) {
    constexpr unsigned triesPerLaunch = 4;
    json::Object origin{{"from", jsonString(original.name)}, {"rules", json::Array(mutant.rules)}};
    mutant.launch.otherKeys = {{"mutated", jsonText(std::move(origin))}};
    generate::Program program{{mutant.launch}, std::move(mutant.rules)};
    llvm::sort(program.features);
    program.features.erase(llvm::unique(program.features), program.features.end());
    for (unsigned number = 1; number < settings.launches; ++number)
      for (unsigned tries = 0; tries < triesPerLaunch; ++tries) {
        Case launch = mutant.launch;
        varyData(launch, tries < triesPerLaunch / 2, random);
        bool isSame = std::ranges::equal(launch.buffers, mutant.launch.buffers, {}, &Buffer::bytes,
                                         &Buffer::bytes);
        if (!isSame && passes(launch, original)) {
          program.launches.push_back(std::move(launch));
          break;
        }
      }
    return program;
  }

  std::string folder;
  std::vector<Original> originals;
};

} // namespace

Result<std::unique_ptr<Mutator>> Mutator::open(const std::string &folder, Notes &notes) {
  // Entries are loaded a batch at a time, so that the limit on all of them bounds the memory.
  constexpr size_t batch = 128, mostNotes = 20;
  CaseTree tree = TILECHECK_GET(listCaseTree(folder));
  const std::vector<TreeEntry> &entries = tree.entries;
  std::vector<Original> originals;
  size_t skipped = 0;
  uint64_t bytes = 0;
  // Its threads end with this function, before the campaign forks.
  llvm::DefaultThreadPool pool;
  for (size_t start = 0; start < entries.size(); start += batch) {
    std::vector<Result<Original>> loaded(std::min(batch, entries.size() - start), Failure());
    std::vector<std::shared_future<void>> tasks(loaded.size());
    for (size_t index = 0; index < loaded.size(); ++index)
      tasks[index] = pool.async([&, index] { loaded[index] = load(entries[start + index]); });
    pool.wait();
    for (auto [index, original] : llvm::enumerate(loaded)) {
      tasks[index].get(); // Passes on a lack of memory.
      if (original) {
        bytes += original->source.kernelText.size() + bufferBytes(original->source);
        originals.push_back(std::move(*original));
      } else if (++skipped <= mostNotes) {
        notes.push_back(concat("not mutating ", entries[start + index].name, ": ",
                               original.failure().summary()));
      }
    }
    if (bytes > mostBytesInAll)
      return badInput(
          folder, concat("its cases hold more than ", byteSize(mostBytesInAll), "; name fewer"));
  }
  if (skipped > mostNotes)
    notes.push_back(concat("nor ", skipped - mostNotes, " more"));
  if (originals.empty())
    return badInput(folder, entries.empty() ? "it holds no case, and no .ttir, .ttgir or .mlir file"
                                            : "none of its kernels can be mutated");
  return std::unique_ptr<Mutator>(std::make_unique<FolderMutator>(folder, std::move(originals)));
}

} // namespace tilecheck::mutate
