// The format: a magic string, a version, the length of a header, that header as a Python
// dictionary, then the data.
#include "case/TensorFile.h"
#include "support/Text.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <algorithm>
#include <cstring>

namespace tilecheck {
namespace {

using llvm::StringRef;

constexpr uint32_t maxHeaderBytes = 1 << 16;

/// What follows `'key':` in the header.
StringRef valueOf(StringRef header, StringRef key) {
  return header.split(key).second.split(':').second.ltrim();
}

/// NumPy gives a width in bytes, as in `<u2`, where safetensors gives it in bits, as in `U16`.
const Dtype *findNumpyType(StringRef descr) {
  StringRef code = descr.ltrim("<>|=");
  if (code.size() != 2 || !StringRef("iuf").contains(code[0]))
    return code == "b1" ? findDtype("BOOL") : nullptr;
  return findDtype(concat(code.take_front().upper(), 8 * (code[1] - '0')));
}

bool readShape(StringRef text, Buffer &buffer) {
  if (!text.consume_front("(") || !text.contains(')'))
    return false;
  llvm::SmallVector<StringRef> sizes;
  text.split(')').first.trim().split(sizes, ',', -1, /*KeepEmpty=*/false);
  return std::ranges::all_of(sizes, [&](StringRef size) {
    return !size.trim().getAsInteger(10, buffer.shape.emplace_back()) && buffer.shape.back() >= 0;
  });
}

Status makeRowMajor(Buffer &buffer, const std::string &path) {
  Bytes columnMajor = std::move(buffer.bytes);
  TILECHECK_TRY(allocate(buffer, path));
  size_t width = byteWidth(buffer.type);
  for (size_t from = 0; from < buffer.elementCount(); ++from) {
    size_t to = 0, rest = from;
    for (int64_t size : buffer.shape) {
      to = to * size + rest % size;
      rest /= size;
    }
    std::memcpy(&buffer.bytes[to * width], &columnMajor[from * width], width);
  }
  return {};
}

} // namespace

Result<Buffer> readNpy(const std::string &path) {
  InputFile file = TILECHECK_GET(InputFile::open(path));
  std::array<char, 8> magic{};
  TILECHECK_TRY(file.read(0, std::as_writable_bytes(std::span(magic))));
  if (StringRef(magic.data(), 6) != "\x93NUMPY" || magic[6] < 1 || magic[6] > 3)
    return badInput(path, "this is not a .npy file of version 1 to 3; write it with numpy.save");
  uint32_t length = 0;
  size_t lengthBytes = magic[6] == 1 ? 2 : 4;
  TILECHECK_TRY(
      file.read(magic.size(), std::as_writable_bytes(std::span(&length, 1)).first(lengthBytes)));
  Failure damaged = badInput(path, "the header is damaged; write the file again with numpy.save");
  if (length > maxHeaderBytes)
    return damaged;
  std::string header(length, ' ');
  TILECHECK_TRY(file.read(magic.size() + lengthBytes, std::as_writable_bytes(std::span(header))));

  Buffer buffer;
  StringRef descr = valueOf(header, "descr").split(',').first.trim("'\" ");
  StringRef order = valueOf(header, "fortran_order");
  if (descr.empty() || !readShape(valueOf(header, "shape"), buffer) ||
      !(order.starts_with("True") || order.starts_with("False")))
    return damaged;
  const Dtype *dtype = findNumpyType(descr);
  if (!dtype)
    return badInput(path, concat("the dtype ", printable(descr.take_front(40)),
                                 " is not supported; save booleans, integers or floats of up to 64 "
                                 "bits, and use safetensors for bf16 and fp8"));
  buffer.type = dtype->type;
  buffer.isUnsigned = dtype->isUnsigned;

  uint64_t start = magic.size() + lengthBytes + length, available = file.size() - start;
  if (byteCountOf(buffer) != available)
    return badInput(path, concat(byteCountOf(buffer) > available ? "the file is truncated: " : "",
                                 "the shape calls for ", plural(byteCountOf(buffer), "byte"),
                                 " of data, but there are ", available, "; write it again"));
  TILECHECK_TRY(allocate(buffer, path));
  TILECHECK_TRY(file.read(start, buffer.bytes));
  if (descr.starts_with(">"))
    for (auto *at = buffer.bytes.begin(); at != buffer.bytes.end(); at += byteWidth(buffer.type))
      std::reverse(at, at + byteWidth(buffer.type));
  if (order.starts_with("True") && buffer.shape.size() > 1)
    TILECHECK_TRY(makeRowMajor(buffer, path));
  return buffer;
}

std::string npyHeader(std::span<const int64_t> shape, char kind, size_t size) {
  constexpr size_t alignment = 64;
  constexpr std::string_view magic("\x93NUMPY\1\0", 8);
  std::string sizes;
  for (int64_t length : shape)
    sizes += concat(length, ", ");
  std::string text = concat("{'descr': '", size == 1 ? '|' : '<', kind, size,
                            "', 'fortran_order': False, 'shape': (", sizes, "), }");
  text.append(alignment - 1 - (magic.size() + 2 + text.size()) % alignment, ' ') += '\n';
  return concat(magic, static_cast<char>(text.size() & 0xff), static_cast<char>(text.size() >> 8),
                text);
}

} // namespace tilecheck
