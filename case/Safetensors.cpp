// The format: a little-endian 64-bit length, a JSON header of that length, then the data.
#include "case/TensorFile.h"
#include "support/Assert.h"
#include "support/Json.h"
#include "support/List.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <new>

namespace tilecheck {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr uint64_t maxHeaderBytes = 16 << 20;
/// A tensor of this size is mapped and not read.
constexpr uint64_t mappedBytes = 1 << 20;

constexpr std::array<Dtype, 17> dtypes{{
    {"BOOL", Scalar::I1},
    {"I8", Scalar::I8},
    {"U8", Scalar::I8, true},
    {"I16", Scalar::I16},
    {"U16", Scalar::I16, true},
    {"I32", Scalar::I32},
    {"U32", Scalar::I32, true},
    {"I64", Scalar::I64},
    {"U64", Scalar::I64, true},
    {"F8_E4M3", Scalar::F8E4M3FN},
    {"F8_E5M2", Scalar::F8E5M2},
    {"F8_E4M3FNUZ", Scalar::F8E4M3FNUZ},
    {"F8_E5M2FNUZ", Scalar::F8E5M2FNUZ},
    {"F16", Scalar::F16},
    {"BF16", Scalar::BF16},
    {"F32", Scalar::F32},
    {"F64", Scalar::F64},
}};

/// A tensor whose bytes are still in the file, from `begin` to `end` after the header.
struct Entry {
  Buffer buffer;
  uint64_t begin = 0, end = 0;
};

struct Index {
  InputFile file;
  uint64_t dataStart = 0;
  std::vector<Entry> entries;

  Result<Buffer> load(const Entry &entry) const {
    Buffer buffer = entry.buffer;
    uint64_t start = dataStart + entry.begin, size = entry.end - entry.begin;
    TILECHECK_TRY(checkBufferBytes(size, file.path()));
    if (std::shared_ptr<std::byte> mapped = size >= mappedBytes ? file.map(start, size) : nullptr) {
      buffer.bytes = Bytes::borrow({mapped.get(), size}, mapped);
      return buffer;
    }
    TILECHECK_TRY(allocate(buffer, file.path()));
    TILECHECK_TRY(file.read(start, buffer.bytes));
    return buffer;
  }
};

bool readCounts(const json::Value *value, std::vector<int64_t> &counts) {
  json::Path::Root root;
  return value && fromJSON(*value, counts, root) &&
         llvm::all_of(counts, [](int64_t count) { return count >= 0; });
}

Result<Entry> readEntry(const std::string &name, const json::Value &value,
                        const std::string &path) {
  auto bad = [&](const auto &...words) {
    return badInput(concat(path, ": ", printable(name)), concat(words...));
  };
  const json::Object *fields = value.getAsObject();
  if (!fields || !fields->getString("dtype"))
    return bad("the header gives no dtype; write the file again");
  const Dtype *dtype = findDtype(*fields->getString("dtype"));
  if (!dtype)
    return bad("the dtype ", excerpt(*fields->get("dtype")),
               " is not supported; store the tensor's bytes as U8");

  Entry entry{{name, dtype->type, dtype->isUnsigned}};
  std::vector<int64_t> offsets;
  if (!readCounts(fields->get("shape"), entry.buffer.shape))
    return bad("the shape must be a list of sizes, none negative; write the file again");
  if (!readCounts(fields->get("data_offsets"), offsets) || offsets.size() != 2 ||
      offsets[0] > offsets[1])
    return bad("data_offsets must be a begin and an end, in that order; write the file again");
  entry.begin = offsets[0];
  entry.end = offsets[1];
  if (byteCountOf(entry.buffer) != entry.end - entry.begin)
    return bad("the shape ", excerpt(*fields->get("shape")), " of ", dtype->name,
               " does not fit the ", plural(entry.end - entry.begin, "byte"),
               " that data_offsets give it; write the file again");
  return entry;
}

/// The tensors must tile the data exactly.
Status checkLayout(const Index &index) {
  auto order = llvm::to_vector(llvm::make_pointer_range(index.entries));
  std::ranges::sort(order, {}, [](const Entry *each) { return std::pair(each->begin, each->end); });
  auto bad = [&](const auto &...words) {
    return badInput(index.file.path(), concat(words..., "; copy or write it again"));
  };
  uint64_t covered = 0, available = index.file.size() - index.dataStart;
  for (const Entry *entry : order) {
    std::string name = printable(entry->buffer.name);
    if (entry->begin < covered)
      return bad("the data of ", name, " overlaps that of another tensor");
    if (entry->end > available)
      return bad("the file is truncated: ", name, " ends at byte ", index.dataStart + entry->end,
                 ", but the file has ", plural(index.file.size(), "byte"));
    if (entry->begin > covered)
      return bad("there is a gap of ", plural(entry->begin - covered, "byte"), " before ", name);
    covered = entry->end;
  }
  if (covered != available)
    return bad("the file has ", plural(available - covered, "byte"), " after its last tensor");
  return {};
}

Result<Index> readIndex(const std::string &path) {
  InputFile file = TILECHECK_GET(InputFile::open(path));
  uint64_t length = 0;
  TILECHECK_TRY(file.read(0, std::as_writable_bytes(std::span(&length, 1))));
  if (std::string_view(reinterpret_cast<const char *>(&length), sizeof length) == "version ")
    return badInput(path, "this is a Git LFS pointer, not the tensors; run `git lfs pull`");
  if (length > maxHeaderBytes)
    return badInput(path, concat("this is not a safetensors file, or a damaged one: its header "
                                 "would have ",
                                 length, " bytes, and the limit is ", byteSize(maxHeaderBytes)));
  std::string header(length, ' ');
  TILECHECK_TRY(file.read(sizeof length, std::as_writable_bytes(std::span(header))));
  Result<JsonDocument> document = parseJson(header, path);
  if (!document)
    return badInput(path, concat("the header is damaged (", document.failure().message,
                                 "); copy or write the file again"));

  Index index{std::move(file), sizeof length + length};
  for (const JsonMember &member : document->members)
    if (member.key != "__metadata__")
      index.entries.push_back(
          TILECHECK_GET(readEntry(member.key, *document->object.get(member.key), path)));
  TILECHECK_TRY(checkLayout(index));
  return index;
}

} // namespace

uint64_t byteCountOf(const Buffer &buffer) {
  uint64_t count = byteWidth(buffer.type);
  for (int64_t size : buffer.shape)
    count = llvm::SaturatingMultiply<uint64_t>(count, size);
  return count;
}

Status checkBufferBytes(uint64_t total, const std::string &place) {
  if (total > maxBufferBytes)
    return inconclusive(place, concat("the buffers hold more than the limit of ",
                                      byteSize(maxBufferBytes), "; use a smaller launch"));
  return {};
}

Status allocate(Buffer &buffer, const std::string &place) {
  uint64_t count = byteCountOf(buffer);
  TILECHECK_TRY(checkBufferBytes(count, place));
  try {
    buffer.bytes = Bytes(count);
  } catch (const std::bad_alloc &) {
    return inconclusive(place, concat("there is not enough memory for a buffer of ",
                                      byteSize(count), "; use a smaller launch"));
  }
  return {};
}

const Dtype *findDtype(std::string_view name) {
  const auto *found = llvm::find_if(dtypes, [&](const Dtype &d) { return d.name == name; });
  return found == dtypes.end() ? nullptr : found;
}

std::string_view dtypeOf(const Buffer &buffer) {
  bool hasSign = buffer.type != Scalar::I1 && !isFloat(buffer.type);
  for (const Dtype &dtype : dtypes)
    if (dtype.type == buffer.type && (!hasSign || dtype.isUnsigned == buffer.isUnsigned))
      return dtype.name;
  return "U8"; // Packed fp4.
}

Result<std::vector<Buffer>> readSafetensors(const std::string &path) {
  Index index = TILECHECK_GET(readIndex(path));
  TILECHECK_TRY(checkBufferBytes(index.file.size() - index.dataStart, path));
  std::vector<Buffer> buffers;
  buffers.reserve(index.entries.size());
  for (const Entry &entry : index.entries)
    buffers.push_back(TILECHECK_GET(index.load(entry)));
  return buffers;
}

Result<Buffer> readSafetensor(const std::string &path, std::span<const std::string> names,
                              IfUnnamed ifUnnamed) {
  TILECHECK_ASSERT(!names.empty());
  Index index = TILECHECK_GET(readIndex(path));
  for (const std::string &name : names)
    for (const Entry &entry : index.entries)
      if (entry.buffer.name == name)
        return index.load(entry);
  if (ifUnnamed == IfUnnamed::TakeOnlyTensor && index.entries.size() == 1)
    return index.load(index.entries[0]);
  std::string present = listOf(index.entries, [](const Entry &each) { return each.buffer.name; });
  return badInput(path, concat("there is no tensor named ", printable(names.front()),
                               "; pick one as FILE:TENSOR (the file has ", present, ")"));
}

Status writeSafetensors(OutputFile &file, std::span<const Buffer *const> buffers) {
  std::string header = "{";
  uint64_t at = 0;
  for (const Buffer *buffer : buffers) {
    json::Array shape = byteCountOf(*buffer) == buffer->bytes.size()
                            ? json::Array(buffer->shape)
                            : json::Array{buffer->elementCount()};
    json::Object entry{{"dtype", jsonString(dtypeOf(*buffer))},
                       {"shape", std::move(shape)},
                       {"data_offsets", json::Array{at, at + buffer->bytes.size()}}};
    header += concat(header.size() > 1 ? "," : "", jsonText(jsonString(buffer->name)), ":",
                     jsonText(std::move(entry)));
    at += buffer->bytes.size();
  }
  header += "}";
  uint64_t length = llvm::alignTo(header.size(), 8);
  header.resize(length, ' ');
  TILECHECK_TRY(file.write(std::as_bytes(std::span(&length, 1))));
  TILECHECK_TRY(file.write(header));
  for (const Buffer *buffer : buffers)
    TILECHECK_TRY(file.write(buffer->bytes));
  return {};
}

Status writeSafetensors(const std::string &path, std::span<const Buffer *const> buffers) {
  OutputFile file = TILECHECK_GET(OutputFile::create(path));
  TILECHECK_TRY(writeSafetensors(file, buffers));
  return file.commit();
}

} // namespace tilecheck
