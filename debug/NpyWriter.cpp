// An array as a .npy file of version 1.
#include "case/FloatFormat.h"
#include "debug/Array.h"
#include "support/File.h"
#include "support/Text.h"

namespace tilecheck::debug {
namespace {

std::string headerFor(const Shape &shape, char kind, size_t size) {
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

} // namespace

Result<std::string> writeNpy(const Array &array, const std::string &path) {
  bool isWidened = array.type == Scalar::BF16 || isFloat8(array.type);
  size_t size = isWidened ? sizeof(float) : byteWidth(array.type);
  char kind = isFloat(array.type)        ? 'f'
              : array.type == Scalar::I1 ? 'b'
              : array.isUnsigned         ? 'u'
                                         : 'i';
  std::string content = headerFor(array.shape(), kind, size);
  array.forEach([&](const Cell &cell) {
    uint64_t bits = cell.bits;
    if (isWidened)
      bits = encodeFloat(decodeFloat(bits, array.type), Scalar::F32);
    if (array.pointee)
      if (auto [buffer, offset] = array.locate(cell); buffer)
        bits = offset / int64_t{byteWidth(buffer->type)};
    content.append(std::bit_cast<std::array<char, sizeof(bits)>>(bits).data(), size);
  });
  TILECHECK_TRY(writeFile(path, content));
  if (kind == 'b')
    return std::string("bool");
  return concat(kind == 'f' ? "float" : kind == 'u' ? "uint" : "int", size * 8);
}

} // namespace tilecheck::debug
