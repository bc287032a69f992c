// Protobuf's binary encoding, for the structs of messages.h. Numbers are copied as they lie in
// memory, so the machine must be little-endian.
#pragma once

#include <cstring>
#include <string_view>
#include <type_traits>

#include "statecast/messages.h"

namespace statecast::wire {

enum WireType : uint32_t { kVarint = 0, kFixed64 = 1, kSized = 2, kFixed32 = 5 };

template <class T>
constexpr WireType kWireType = std::is_integral_v<T>       ? kVarint
                               : std::is_same_v<T, double> ? kFixed64
                               : std::is_same_v<T, float>  ? kFixed32
                                                           : kSized;

class Encoder {
 public:
  explicit Encoder(Bytes& target) : out_(target) {}

  template <class... Fields>
  void operator()(const Fields&... fields) {
    [[maybe_unused]] uint32_t number = 0;
    (field(++number, fields), ...);
  }

 private:
  template <class T>
  void field(uint32_t number, const T& value) {
    const T zero{};
    if constexpr (std::is_arithmetic_v<T>) {  // By its bits, so that -0.0 is written.
      if (std::memcmp(&value, &zero, sizeof(T)) != 0) tagged(number, value);
    } else if (value != zero) {
      tagged(number, value);
    }
  }

  template <class T>
  void field(uint32_t number, const std::optional<T>& value) {
    if (value) tagged(number, *value);
  }

  template <class T>
  void field(uint32_t number, const std::vector<T>& values) {
    if constexpr (kWireType<T> == kSized) {
      for (const T& value : values) tagged(number, value);
    } else if (!values.empty()) {
      varint(out_, number << 3 | kSized);
      const size_t start = out_.size();
      for (const T& value : values) write(value);
      put_size_at(start);
    }
  }

  template <class T>
  void tagged(uint32_t number, const T& value) {
    varint(out_, number << 3 | kWireType<T>);
    write(value);
  }

  template <class T>
  void write(const T& value) {
    if constexpr (std::is_integral_v<T>) {
      varint(out_, static_cast<uint64_t>(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      out_.append(reinterpret_cast<const char*>(&value), sizeof(T));
    } else if constexpr (std::is_same_v<T, Bytes>) {
      varint(out_, value.size());
      out_ += value;
    } else {
      const size_t start = out_.size();
      value.visit(*this);
      put_size_at(start);
    }
  }

  // Messages nest only a few deep, so shifting the bytes is cheaper than a pass to measure them.
  void put_size_at(size_t start) {
    Bytes size;
    varint(size, out_.size() - start);
    out_.insert(start, size);
  }

  static void varint(Bytes& to, uint64_t value) {
    for (; value > 127; value >>= 7) to += static_cast<char>(value | 128);
    to += static_cast<char>(value);
  }

  Bytes& out_;
};

class Decoder {
 public:
  // Two bytes on the wire can stand for a far larger struct, so lists have a limit.
  static constexpr size_t kMostItems = 1'000'000;

  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  template <class Message>
  bool read_all(Message& message) {
    while (ok_ && !rest_.empty()) message.visit(*this);
    return ok_;
  }

  // Reads one field.
  template <class... Fields>
  void operator()(Fields&... fields) {
    const uint64_t tag = varint();
    if (tag < 8 || tag >> 32) ok_ = false;
    type_ = static_cast<uint32_t>(tag & 7);
    [[maybe_unused]] uint64_t number = 0;
    if (ok_ && !((++number == tag >> 3 && field(fields)) || ...)) skip();
  }

 private:
  // False if the field has another wire type, which makes it an unknown one.
  template <class T>
  bool field(T& value) {
    if (type_ != kWireType<T>) return false;
    read(value);
    return true;
  }

  template <class T>
  bool field(std::optional<T>& value) {
    return type_ == kWireType<T> && field(value ? *value : value.emplace());
  }

  template <class T>
  bool field(std::vector<T>& values) {
    if (type_ != kWireType<T> && type_ != kSized) return false;
    if (type_ == kWireType<T>) {
      read(values.emplace_back());
    } else {
      Decoder list(take(varint()));
      while (list.ok_ && !list.rest_.empty() && values.size() <= kMostItems) {
        list.read(values.emplace_back());
      }
      ok_ = ok_ && list.ok_;
    }
    ok_ = ok_ && values.size() <= kMostItems;
    return true;
  }

  template <class T>
  void read(T& value) {
    if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(varint());
    } else if constexpr (std::is_floating_point_v<T>) {
      const std::string_view bytes = take(sizeof(T));
      if (ok_) std::memcpy(&value, bytes.data(), sizeof(T));
    } else if constexpr (std::is_same_v<T, Bytes>) {
      value = take(varint());
    } else if (!Decoder(take(varint())).read_all(value)) {
      ok_ = false;
    }
  }

  void skip() {
    if (type_ == kVarint) {
      varint();
    } else if (type_ == kSized) {
      take(varint());
    } else if (type_ == kFixed32 || type_ == kFixed64) {
      take(type_ == kFixed32 ? 4 : 8);
    } else {
      ok_ = false;
    }
  }

  uint64_t varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 70 && !rest_.empty(); shift += 7) {
      const uint8_t byte = static_cast<uint8_t>(take(1)[0]);
      value |= static_cast<uint64_t>(byte & 127) << shift;
      if (byte < 128) return value;
    }
    ok_ = false;
    return 0;
  }

  std::string_view take(uint64_t size) {
    if (size > rest_.size()) {
      ok_ = false;
      return {};
    }
    const std::string_view taken = rest_.substr(0, static_cast<size_t>(size));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
  uint32_t type_ = kVarint;
  bool ok_ = true;
};

// An array, for a field of bytes.
template <class T>
Bytes packed(const std::vector<T>& items) {
  if (items.empty()) return {};
  return Bytes(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T));
}

template <class Message>
void encode_onto(Bytes& out, const Message& message) {
  Encoder encoder(out);
  message.visit(encoder);
}

template <class Message>
Bytes encode(const Message& message) {
  Bytes out;
  encode_onto(out, message);
  return out;
}

// False if the bytes are malformed.
template <class Message>
bool decode(std::string_view bytes, Message& message) {
  return Decoder(bytes).read_all(message);
}

}  // namespace statecast::wire
