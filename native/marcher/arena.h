// Memory for tables that are read all over, and freed all at once. Marching is bound by memory
// latency, much of which is address translation, so the arena asks for huge pages.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>
#include <span>
#include <vector>

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace statecast {

class Arena {
 public:
  // The values are zero.
  template <class Value>
  std::span<Value> make(size_t count) {
    const size_t bytes = round_up(count * sizeof(Value), kLine);
    if (bytes > free_.size()) grow(std::max(round_up(bytes, kPage), 4 * kPage));
    const std::span values(reinterpret_cast<Value*>(free_.data()), count);
    free_ = free_.subspan(bytes);
    std::ranges::fill(values, Value{});
    return values;
  }

  template <class Value>
  std::span<Value> copy(const std::vector<Value>& values, size_t spare = 0) {
    const std::span copied = make<Value>(values.size() + spare);
    std::ranges::copy(values, copied.begin());
    return copied;
  }

 private:
  static constexpr size_t kLine = 64, kPage = 2 << 20;

  struct Release {
    void operator()(std::byte* block) const { operator delete(block, std::align_val_t{kPage}); }
  };

  static size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

  void grow(size_t bytes) {
    blocks_.emplace_back(static_cast<std::byte*>(operator new(bytes, std::align_val_t{kPage})));
    free_ = {blocks_.back().get(), bytes};
#if defined(__linux__)
    madvise(free_.data(), bytes, MADV_HUGEPAGE);  // Only advice: failure is fine.
#endif
  }

  std::vector<std::unique_ptr<std::byte, Release>> blocks_;
  std::span<std::byte> free_;
};

}  // namespace statecast
