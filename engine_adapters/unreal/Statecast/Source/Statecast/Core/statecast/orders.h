// The frames of one view that have been asked for and have not come, and how long that may take.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>

namespace statecast {

class Orders {
 public:
  bool has_room() const { return ticks_.size() < 2; }
  bool is_empty() const { return ticks_.empty(); }

  void place(uint64_t tick, double time) {
    ticks_.push_back(tick);
    if (waiting_since_ < 0) waiting_since_ = time;
  }

  // A frame has come. It settles every order up to its tick.
  void fill(uint64_t tick, double time) {
    if (waiting_since_ >= 0) waits_[filled_++ % 3] = waited(time);
    cancel(tick);
    waiting_since_ = ticks_.empty() ? -1 : time;
  }

  // No frame will come for the orders up to `tick`.
  void cancel(uint64_t tick) {
    while (!ticks_.empty() && ticks_.front() <= tick) ticks_.pop_front();
  }

  double waited(double time) const { return waiting_since_ < 0 ? 0 : time - waiting_since_; }

  // A renderer that is always slow is given longer, or the two pictures would take turns.
  bool is_overdue(double time) const {
    return waited(time) > (std::max)(0.35, 2 * *std::min_element(waits_, waits_ + 3));
  }

 private:
  std::deque<uint64_t> ticks_;
  double waiting_since_ = -1;
  double waits_[3] = {};
  uint64_t filled_ = 0;
};

}  // namespace statecast
