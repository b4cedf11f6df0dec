// Carries a run's output to the thread that asks for it. Only a few pieces wait, so a slow taker slows the
// run.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>

namespace redoflow {

class handover {
 public:
  enum class content { records, warning, rejects };
  struct piece {
    content kind = content::records;
    std::string bytes;
  };

  // Copies the bytes, once there is room. False when the handover is closed.
  bool put(content kind, std::string_view bytes) {
    if (bytes.empty()) return true;
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_closed_ || waiting_.size() < waiting_max; });
    if (is_closed_) return false;
    std::string copy = std::move(spare_);
    lock.unlock();
    copy = bytes;
    lock.lock();
    waiting_.push_back({kind, std::move(copy)});
    changed_.notify_all();
    return true;
  }

  // Replaces `used` with the next piece. False when the handover is closed and empty.
  bool take(piece& used) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_ready(); });
    if (waiting_.empty()) return false;
    spare_ = std::move(used.bytes);
    used = std::move(waiting_.front());
    waiting_.pop_front();
    changed_.notify_all();
    return true;
  }

  // Whether take() would return at once.
  bool wait(std::chrono::milliseconds patience) {
    std::unique_lock lock(mutex_);
    return is_ready() ||
           (patience.count() > 0 && changed_.wait_for(lock, patience, [&] { return is_ready(); }));
  }

  // Either side may call it.
  void close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    changed_.notify_all();
  }

 private:
  static constexpr std::size_t waiting_max = 4;

  bool is_ready() const { return is_closed_ || !waiting_.empty(); }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<piece> waiting_;
  std::string spare_;
  bool is_closed_ = false;
};

}  // namespace redoflow
