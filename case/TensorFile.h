// Buffers on disk: safetensors files and NumPy's .npy files.
#pragma once

#include "case/Launch.h"
#include "support/File.h"
#include "support/Result.h"

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tilecheck {

/// The most that the buffers of one case may hold together. More is inconclusive.
constexpr uint64_t maxBufferBytes = uint64_t{4} << 30;

/// Gives `buffer` the zeroed bytes that its type and shape call for, within the limit.
Status allocate(Buffer &buffer, const std::string &place);

/// The bytes that the buffer's type and shape call for; the largest number if that overflows.
uint64_t byteCountOf(const Buffer &buffer);

/// Success if `total` bytes of buffers are within the limit.
Status checkBufferBytes(uint64_t total, const std::string &place);

/// A type as safetensors spells it: `F32`, `U8`, `BOOL`.
struct Dtype {
  std::string_view name;
  Scalar type;
  bool isUnsigned = false;
};

/// Null for one that is not supported.
const Dtype *findDtype(std::string_view name);

std::string_view dtypeOf(const Buffer &buffer);

/// The tensors in the order of the header.
Result<std::vector<Buffer>> readSafetensors(const std::string &path);

/// What to do with a file that has none of the names that are asked for.
enum class IfUnnamed : uint8_t { Fail, TakeOnlyTensor };

/// One tensor: the first of `names` that the file has.
Result<Buffer> readSafetensor(const std::string &path, std::span<const std::string> names,
                              IfUnnamed ifUnnamed);

/// A buffer whose shape does not account for its bytes is written as one row.
Status writeSafetensors(OutputFile &file, std::span<const Buffer *const> buffers);
Status writeSafetensors(const std::string &path, std::span<const Buffer *const> buffers);

/// The array in row-major order and little-endian, with no name.
Result<Buffer> readNpy(const std::string &path);
/// What a .npy file of version 1 has before its elements. `kind` is NumPy's letter for their type.
std::string npyHeader(std::span<const int64_t> shape, char kind, size_t size);

} // namespace tilecheck
