#include "pipeline/sinks/database/sqlite_checkpoints.hpp"

namespace redoflow::database {

background_checkpoints::background_checkpoints(sqlite3* writer, const std::string& path)
    : writer_(writer), log_path_(path + "-wal") {
  sqlite3* opened = nullptr;
  sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  own_.reset(opened);
  sqlite3_wal_hook(
      writer,
      [](void* self, sqlite3* /*writer*/, const char* /*name*/, int pages) {
        static_cast<background_checkpoints*>(self)->after_commit(pages);
        return SQLITE_OK;
      },
      this);
}

bool background_checkpoints::is_idle() const {
  return !running_.valid() || running_.wait_for(std::chrono::seconds(0)) != std::future_status::timeout;
}

void background_checkpoints::begin_sync() {
  if (!log_) log_ = real_files().open(log_path_, file_access::usual);
  if (is_idle()) running_ = std::async(std::launch::async, [this] { log_->begin_sync(0, 0); });
}

void background_checkpoints::after_commit(int log_pages) {
  constexpr int pages_min = 1000;
  constexpr int pages_max = 16'000;
  if (log_pages >= pages_max) {
    // The log starts over only if the writer finds all of it copied.
    running_ = {};
    sqlite3_wal_checkpoint(writer_, nullptr);
  } else if (log_pages >= pages_min && is_idle()) {
    running_ = std::async(std::launch::async | std::launch::deferred, [own = own_.get()] {
      sqlite3_exec(own, "PRAGMA schema_version", nullptr, nullptr, nullptr);  // Only a read opens the log.
      sqlite3_wal_checkpoint(own, nullptr);
    });
  }
}

}  // namespace redoflow::database
