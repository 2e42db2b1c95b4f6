// The elements of an array, in types that NumPy has.
#include "case/TensorFile.h"
#include "interp/debug/Array.h"
#include "support/File.h"
#include "support/FloatFormat.h"
#include "support/Text.h"

namespace tilecheck::debug {

Result<std::string> writeNpy(const Array &array, const std::string &path) {
  bool isWidened = array.type == Scalar::BF16 || isFloat8(array.type);
  size_t size = isWidened ? sizeof(float) : byteWidth(array.type);
  char kind = isFloat(array.type)        ? 'f'
              : array.type == Scalar::I1 ? 'b'
              : array.isUnsigned         ? 'u'
                                         : 'i';
  std::string content = npyHeader(array.shape(), kind, size);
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
