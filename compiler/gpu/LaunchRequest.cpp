#include "compiler/gpu/LaunchRequest.h"

#include <algorithm>
#include <concepts>

namespace tilecheck {
namespace {

template <typename T, typename Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

enum class Direction : uint8_t { Send, Receive };

/// Sends or receives, so that each type lists its fields once. Both sides are the same binary, so
/// plain values go as they lie in memory.
template <Direction direction>
class Passage {
public:
  explicit Passage(Channel &channel) : channel(channel) {}

  bool operator()(auto &...values) { return (pass(values) && ...); }

private:
  template <typename T>
  bool passBytes(T *first, size_t count) {
    if constexpr (direction == Direction::Send)
      return channel.send(std::as_bytes(std::span(first, count)));
    else
      return channel.receive(std::as_writable_bytes(std::span(first, count)));
  }

  template <typename List>
  bool passList(List &list) {
    size_t count = list.size();
    if (!pass(count))
      return false;
    if constexpr (direction == Direction::Receive)
      list.resize(count);
    if constexpr (std::is_trivially_copyable_v<typename List::value_type>)
      return passBytes(list.data(), count);
    else
      return std::ranges::all_of(list, [this](auto &each) { return this->pass(each); });
  }

  template <typename Optional>
  bool passOptional(Optional &optional) {
    bool isThere = optional.has_value();
    if (!pass(isThere))
      return false;
    if constexpr (direction == Direction::Receive)
      if (isThere)
        optional.emplace();
    return !optional || pass(*optional);
  }

  template <typename T>
  bool pass(T &value) {
    Passage &all = *this;
    if constexpr (std::is_trivially_copyable_v<T>)
      return passBytes(&value, 1);
    else if constexpr (Is<T, TensorMapLayout>)
      return all(value.dataType, value.elementBytes, value.swizzle, value.box, value.isPaddedFp4);
    else if constexpr (Is<T, CompiledKernel>)
      return all(value.name, value.target.backend, value.target.arch, value.triton, value.binary,
                 value.threads, value.sharedBytes, value.tensorMemoryColumns, value.cluster,
                 value.isCooperative, value.isDependentLaunch, value.parameterBytes,
                 value.scratchBytes, value.tensorMaps);
    else if constexpr (Is<T, Parameter>)
      return all(value.kind, value.type, value.name, value.blockShape, value.im2colRank);
    else if constexpr (Is<T, Signature>)
      return all(value.name, value.parameters);
    else if constexpr (Is<T, Buffer>)
      return all(value.name, value.bytes);
    else if constexpr (Is<T, Argument>)
      return all(value.buffer, value.offset, value.bits, value.padsWithNaN, value.im2col);
    else if constexpr (Is<T, std::optional<Im2col>>)
      return passOptional(value);
    else if constexpr (Is<T, Im2col>)
      return all(value.lowerCorner, value.upperCorner, value.elementStrides);
    else if constexpr (Is<T, Launch>)
      return all(value.grid, value.buffers, value.arguments);
    else
      return passList(value);
  }

  Channel &channel;
};

} // namespace

bool sendRequest(Channel &channel, LaunchRequest::Purpose purpose, const CompiledKernel &kernel,
                 const Signature &signature, const Launch &launch) {
  return Passage<Direction::Send>(channel)(purpose, kernel, signature, launch);
}

std::optional<LaunchRequest> receiveRequest(Channel &channel) {
  LaunchRequest request;
  if (!Passage<Direction::Receive>(channel)(request.purpose, request.kernel, request.signature,
                                            request.launch))
    return std::nullopt;
  return request;
}

} // namespace tilecheck
