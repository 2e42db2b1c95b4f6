#include "fuzz/report/Picture.h"

#include "case/TensorFile.h"
#include "fuzz/reduce/Output.h"
#include "fuzz/report/StoredTile.h"
#include "interp/lower/Lower.h"
#include "oracle/reference/Comparison.h"
#include "oracle/reference/Variant.h"
#include "oracle/verdict/Render.h"
#include "support/File.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::report {
namespace {

constexpr size_t mostBuffers = 3;
constexpr size_t mostSamples = 256;

/// What is held against the legal results.
struct Actual {
  std::string origin;
  std::vector<Buffer> buffers;
  /// If no value is wrong: what the IR after the pass leaves open.
  std::vector<LegalBuffer> legal;
};

bool isAtFault(Cell cell) { return cell >= Cell::Opened; }

Taints taintsAt(const LegalBuffer &buffer, uint64_t offset) {
  std::optional<StoredValue> value = buffer.stored.find(offset);
  return buffer.taints | (value ? value->taints : 0);
}

std::string legalText(const StoredValue &value, bool isUnsigned) {
  auto span = [](const std::string &lo, const std::string &hi) {
    return lo == hi ? lo : concat(lo, " to ", hi);
  };
  if (const auto *range = std::get_if<IntRange>(&value.legal))
    return span(valueText(range->lo, value.type, isUnsigned),
                valueText(range->hi, value.type, isUnsigned));
  const auto &interval = std::get<Interval>(value.legal);
  auto text = [&](double end) {
    return value.type == Scalar::F64 ? toText(end) : toText(static_cast<float>(end));
  };
  if (!interval.hasNumbers())
    return "nan";
  return span(text(interval.lo), text(interval.hi)) + (interval.mayBeNaN ? " or nan" : "");
}

class Painter {
public:
  Painter(const Reference &reference, const Actual &actual)
      : reference(reference), subject(reference.subject), actual(actual) {}

  Pictures paint() const {
    Pictures pictures{actual.origin};
    size_t painted = 0;
    for (uint32_t index = 0; index < actual.buffers.size(); ++index) {
      std::optional<Place> first;
      Picture whole = paintBuffer(index, first);
      if (!first)
        continue;
      if (++painted > mostBuffers) {
        ++pictures.otherBuffers;
        continue;
      }
      std::optional<Picture> tile = paintTile(*first);
      bool showsAll =
          tile && llvm::count_if(tile->cells, isAtFault) == llvm::count_if(whole.cells, isAtFault);
      if (tile)
        pictures.list.push_back(std::move(*tile));
      if (!showsAll)
        pictures.list.push_back(std::move(whole));
    }
    return pictures;
  }

private:
  /// What must be at `place`: the stored value, or the `size` bytes that were there before.
  StoredValue expectedAt(Place place, Scalar type) const {
    if (std::optional<StoredValue> value =
            reference.legal.buffers[place.buffer].stored.find(place.offset))
      return *value;
    uint64_t old = subject.launch.buffers[place.buffer].bitsAt(place.offset, byteWidth(type));
    return {.legal = legalPoint(old, type), .offset = place.offset, .type = type};
  }

  /// Where nothing stores, it speaks of one byte.
  Cell cellAt(Place place) const {
    const LegalBuffer &legal = reference.legal.buffers[place.buffer];
    std::optional<StoredValue> value = legal.stored.find(place.offset);
    const Buffer &after = actual.buffers[place.buffer];
    if (taintsAt(legal, place.offset) & taint::undetermined)
      return Cell::Undetermined;
    if (!value) {
      uint64_t old = subject.launch.buffers[place.buffer].bitsAt(place.offset, 1);
      return after.bitsAt(place.offset, 1) == old ? Cell::NotStored : Cell::Wrong;
    }
    uint64_t bits = after.bitsAt(value->offset, byteWidth(value->type));
    const auto *range = std::get_if<IntRange>(&value->legal);
    if (range ? !range->contains(signExtend(bits, bitWidth(value->type)))
              : !std::get<Interval>(value->legal).contains(decodeFloat(bits, value->type)))
      return Cell::Wrong;
    bool isOpened = !actual.legal.empty() && (taintsAt(actual.legal[place.buffer], place.offset) &
                                              (taint::order | taint::schedule | taint::brokenHint));
    return isOpened ? Cell::Opened : Cell::Legal;
  }

  void add(Picture &picture, Cell cell, Place place) const {
    picture.cells.push_back(cell);
    if (!isAtFault(cell) || picture.samples.size() == mostSamples)
      return;
    const Buffer &buffer = actual.buffers[place.buffer];
    size_t size = byteWidth(buffer.type);
    StoredValue value =
        expectedAt(place, place.offset % size ? Scalar::I8 : std::max(buffer.type, Scalar::I8));
    std::string got = valueText(buffer.bitsAt(value.offset, byteWidth(value.type)), value.type,
                                buffer.isUnsigned);
    if (cell == Cell::Opened)
      got = concat("depends on ",
                   taint::describe(taintsAt(actual.legal[place.buffer], place.offset)));
    picture.samples.push_back({picture.cells.size() - 1,
                               concat(buffer.name, "[", place.offset / size, "]"),
                               legalText(value, buffer.isUnsigned), std::move(got)});
  }

  /// An element may have been stored in smaller pieces, so its most notable byte speaks for it.
  Picture paintBuffer(uint32_t index, std::optional<Place> &first) const {
    const Buffer &buffer = actual.buffers[index];
    Picture picture{.caption = concat("The buffer ", buffer.name), .shape = buffer.shape};
    const LegalBuffer &legal = reference.legal.buffers[index];
    if (legal.stored.empty() && buffer.bytes == subject.launch.buffers[index].bytes)
      return picture;
    size_t size = byteWidth(buffer.type);
    for (uint64_t offset = 0; offset < buffer.bytes.size(); offset += size) {
      Place place{index, offset};
      Cell cell = cellAt(place);
      std::optional<StoredValue> value = legal.stored.find(offset);
      for (uint64_t at = value ? value->offset + byteWidth(value->type) : offset + 1;
           at < offset + size; ++at)
        if (Cell other = cellAt({index, at}); other > cell) {
          cell = other;
          place.offset = value || legal.stored.find(at) ? at : offset;
        }
      add(picture, cell, place);
      // A place that the kernel stores to is preferred, since only that has a tile.
      if (isAtFault(cell) &&
          (!first || (!legal.stored.find(first->offset) && legal.stored.find(place.offset))))
        first = place;
    }
    return picture;
  }

  std::optional<Picture> paintTile(Place first) const {
    std::optional<StoredTile> tile =
        findStoredTile(subject.plan, subject.launch, reference.settings.run, first);
    if (!tile || tile->lanes.size() < 2)
      return std::nullopt;
    const Site &site = subject.plan.sites[tile->site];
    std::string where = site.place().text();
    Picture picture{.isTile = true,
                    .caption = concat("The tile that ", site.op, " at ",
                                      where.substr(where.rfind('/') + 1), " writes to ",
                                      actual.buffers[first.buffer].name, " in program ",
                                      programName(tile->program, subject.launch.grid)),
                    .shape = tile->shape};
    for (const StoredTile::Lane &lane : tile->lanes)
      if (!lane.place || lane.isOverwritten)
        picture.cells.push_back(lane.place ? Cell::Overwritten : Cell::NotStored);
      else
        add(picture, cellAt(*lane.place), *lane.place);
    return picture;
  }

  const Reference &reference;
  const Subject &subject;
  const Actual &actual;
};

bool isWrong(const Reference &reference, std::span<const Buffer> buffers) {
  return !compare(reference.legal.buffers, reference.subject.launch.buffers, buffers).wrong.empty();
}

/// The oracle's own verdict comes first, so that no picture shows what `diff` would let pass.
Status expectMismatch(const Result<Verdict> &verdict, const std::string &what) {
  TILECHECK_TRY(verdict);
  if (verdict->kind == Verdict::Kind::Mismatch)
    return {};
  return inconclusive("", concat("with ", what, ", the verdict is now ", nameOf(verdict->kind),
                                 ": ", messageOf(*verdict)));
}

Result<Actual> runAfterPass(Reference &reference, const std::string &folder,
                            const std::string &name, const std::string &triton) {
  std::string text = TILECHECK_GET(readText(joinPath(folder, name), maxKernelBytes));
  Plan plan = TILECHECK_GET(planKernel({.text = text,
                                        .path = name,
                                        .entry = reference.subject.plan.signature.name,
                                        .target = reference.compilation.target,
                                        .release = triton}));
  TILECHECK_TRY(expectMismatch(examineVariant(reference, plan), name));
  Launch launch = TILECHECK_GET(launchFor(plan.signature, reference.subject));
  BoundSettings settings = reference.settings;
  settings.keepsWitness = true;
  Result<LegalResults> results = findLegalResults(plan, launch, settings);
  if (!results)
    return inconclusive("", "the IR after the pass is undefined, and so has no result to draw");

  std::string origin = concat("Actual values are those of ", name, ", as tilecheck interprets it");
  if (isWrong(reference, results->witness))
    return Actual{origin + ". No GPU gave them.", std::move(results->witness)};
  constexpr unsigned orders = 10;
  for (settings.run.laneOrder = 1; settings.run.laneOrder <= orders; ++settings.run.laneOrder)
    if (Launch scratch = launch;
        interpret(plan, scratch, settings.run) && isWrong(reference, scratch.buffers))
      return Actual{origin + " with one legal order of lanes. No GPU gave them.",
                    std::move(scratch.buffers)};
  return Actual{origin + ".", std::move(results->witness), std::move(results->buffers)};
}

const CodeNames &codeNamesFor(const Reference &reference) {
  return codeNamesOf(targetNamed(reference.subject.source.target).value_or(Target()).backend);
}

Result<Actual> readEmulated(Reference &reference, const std::string &path) {
  std::vector<Buffer> changed = TILECHECK_GET(readSafetensors(path));
  std::vector<Buffer> buffers = reference.subject.launch.buffers;
  for (Buffer &each : changed) {
    auto buffer = std::ranges::find(buffers, each.name, &Buffer::name);
    if (buffer == buffers.end() || buffer->bytes.size() != each.bytes.size())
      return badInput(path, concat(printable(each.name), " is not one of the case's buffers"));
    buffer->bytes = std::move(each.bytes);
  }
  TILECHECK_TRY(expectMismatch(reference.examine(buffers), reduce::emulatedFileName));
  return Actual{concat("Actual values are those of the ", codeNamesFor(reference).language,
                       ", as tilecheck emulates it. No GPU gave them."),
                std::move(buffers)};
}

Result<Actual> findActual(Reference &reference, const std::string &folder,
                          const std::string &triton) {
  for (const char *name : {"after.ttgir", "after.ttir"})
    if (exists(joinPath(folder, name)))
      return runAfterPass(reference, folder, name, triton);
  if (std::string path = joinPath(folder, reduce::emulatedFileName); exists(path))
    return readEmulated(reference, path);
  const Case &source = reference.subject.source;
  if (!hasOutputs(source) && exists(joinPath(folder, codeNamesFor(reference).listingFile)))
    return inconclusive("", "the emulator stopped at the fault, so there is no result to draw");
  if (!hasOutputs(source))
    return inconclusive("", "the folder has neither the IR after a pass nor recorded outputs");
  std::vector<Buffer> outputs = TILECHECK_GET(readOutputs(source));
  TILECHECK_TRY(expectMismatch(reference.examine(outputs), outputsFileName));
  std::string device = source.recorded.value_or(Recording{}).device;
  return Actual{concat("Actual values were recorded", device.empty() ? "" : " on ", device, "."),
                std::move(outputs)};
}

} // namespace

Result<Pictures> findPictures(const std::string &folder, const std::string &triton) {
  Notes ignoredNotes;
  CaseRequest request{.input = folder};
  Case source = TILECHECK_GET(openCase(request, ignoredNotes));
  Compilation compilation{source.options, targetOf(request, source)};
  Subject subject =
      TILECHECK_GET(prepare(std::move(source), request, CaseBuffers::Keep, ignoredNotes));
  Reference reference = TILECHECK_GET(Reference::find(subject, std::move(compilation), {}));
  Actual actual = TILECHECK_GET(findActual(reference, folder, triton));
  return Painter(reference, actual).paint();
}

} // namespace tilecheck::report
