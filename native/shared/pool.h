// A thread pool for short parallel loops. Idle workers sleep rather than spin, because a game
// shares the cores. The caller works too, so a loop never waits for a worker to wake up.
#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#if !defined(_WIN32)
#include <pthread.h>
#endif
#if defined(__linux__)
#include <sched.h>
#endif

namespace statecast {

// The cores that this process may run on.
inline int core_count() {
#if defined(__linux__)
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return int(std::max(1u, std::thread::hardware_concurrency()));
}

// The core that this thread is on, or -1 if the system does not say.
inline int current_core() {
#if defined(__linux__)
  return sched_getcpu();
#else
  return -1;
#endif
}

// Moves this thread to another of its cores, and leaves it free to come back.
inline void leave_core([[maybe_unused]] int core) {
#if defined(__linux__)
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) < 2) return;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0) {
    sched_setaffinity(0, sizeof allowed, &allowed);
  }
#endif
}

class Pool {
 public:
  // It is never destroyed, since its workers may outlive static destructors. A forked child has
  // none of the workers, and perhaps a locked mutex, so it starts a pool of its own.
  static Pool& shared() {
    static Pool* pool = [] {
#if !defined(_WIN32)
      pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
#endif
      return new Pool;
    }();
    return *pool;
  }

  void run(size_t count, const std::function<void(size_t)>& body, int threads) {
    Loop loop{body, count};
    const int helpers = int(std::min<size_t>(threads > 0 ? threads : cores_, count)) - 1;
    if (helpers > 0) offer(loop, helpers);
    work_on(loop);
    if (helpers > 0) {
      std::unique_lock lock(mutex_);
      std::erase(open_, &loop);
      left_.wait(lock, [&] { return loop.helping == 0; });
    }
    if (loop.error) std::rethrow_exception(loop.error);
  }

 private:
  struct Loop {
    const std::function<void(size_t)>& body;
    size_t count;
    std::atomic<size_t> next = 0;
    int seats = 0, helping = 0;  // These and `error` are guarded by the pool's mutex.
    std::exception_ptr error = nullptr;
  };

  void offer(Loop& loop, int helpers) {
    {
      std::lock_guard lock(mutex_);
      try {
        for (; workers_ < helpers; ++workers_) std::thread([this] { serve(); }).detach();
      } catch (const std::system_error&) {
        // The system has no more threads to give. The loop finishes with those there are.
      }
      loop.seats = helpers;
      callers_core_ = current_core();
      open_.push_back(&loop);
    }
    for (int i = 0; i < helpers; ++i) offered_.notify_one();
  }

  void work_on(Loop& loop) {
    try {
      for (size_t index; (index = loop.next++) < loop.count;) loop.body(index);
    } catch (...) {
      loop.next = loop.count;
      std::lock_guard lock(mutex_);
      loop.error = std::current_exception();
    }
  }

  void serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      while (open_.empty()) {
        offered_.wait(lock);
        // Linux tends to wake a thread where it last ran, so a worker on its caller's core can stay
        // there for a hundred frames, adding nothing.
        if (const int core = callers_core_; core >= 0 && core == current_core()) {
          lock.unlock();
          leave_core(core);
          lock.lock();
        }
      }
      Loop& loop = *open_.front();
      if (--loop.seats == 0) open_.erase(open_.begin());
      ++loop.helping;
      lock.unlock();
      work_on(loop);
      lock.lock();
      if (--loop.helping == 0) left_.notify_all();
    }
  }

  const int cores_ = core_count();
  std::mutex mutex_;
  std::condition_variable offered_, left_;
  std::vector<Loop*> open_;  // Loops with a seat free.
  int workers_ = 0;
  int callers_core_ = -1;  // Of the last loop.
};

// Calls body(index) for each index below `count`, on at most `threads` threads (0: one a core), and
// returns when all are done. Threads take the next index as they come free. Any number of threads
// may call this at once. An exception from `body` is thrown again here.
template <class Body>
void parallel_for(size_t count, const Body& body, int threads = 0) {
  Pool::shared().run(count, std::cref(body), threads);
}

}  // namespace statecast
