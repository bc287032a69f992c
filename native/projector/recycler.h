// Memory for maps. Touching fresh pages costs several times more than drawing on them, so the
// blocks of arrays that Python has let go are kept for the next frame.
#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <new>

namespace statecast {

struct Block {
  static constexpr std::align_val_t kCacheLine{64};

  const size_t size;
  void* const data;

  explicit Block(size_t size) : size(size), data(::operator new(size, kCacheLine)) {}
  Block(const Block&) = delete;
  ~Block() { ::operator delete(data, kCacheLine); }
};

// It has no lock: the bindings call it with the GIL held.
class Recycler {
 public:
  std::unique_ptr<Block> take(size_t size) {
    for (auto spare = spares_.begin(); spare != spares_.end(); ++spare) {
      if ((*spare)->size != size) continue;
      std::unique_ptr<Block> block = std::move(*spare);
      spares_.erase(spare);
      bytes_ -= size;
      return block;
    }
    return std::make_unique<Block>(size);
  }

  void give_back(std::unique_ptr<Block> block) {
    bytes_ += block->size;
    spares_.push_front(std::move(block));
    while (bytes_ > kMostBytes || spares_.size() > kMostBlocks) {
      bytes_ -= spares_.back()->size;
      spares_.pop_back();
    }
  }

 private:
  static constexpr size_t kMostBytes = 64 << 20, kMostBlocks = 16;

  std::deque<std::unique_ptr<Block>> spares_;  // The last given back, and so the warmest, is first.
  size_t bytes_ = 0;
};

}  // namespace statecast
