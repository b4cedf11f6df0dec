// A file system in memory that keeps only the promises of POSIX, and fails where it is told to.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "pipeline/base/file_system.hpp"

namespace redoflow::testing {

enum class fault {
  kill,       // The call is torn, and no later one happens.
  power_cut,  // Likewise, and then any part of what was not synced is lost.
  full_disk,  // The call is torn and fails, and so do all writes after it.
  one_error,  // Only this call fails. If it is a sync, what it was to save never reaches the disk.
  signal,     // The call succeeds, and `on_signal` runs.
};

// One thread at a time.
class simulated_disk final : public file_system {
 public:
  explicit simulated_disk(std::uint64_t seed) : random_(seed) {}

  // Counts the calls that change anything, from 0.
  void plan(fault kind, std::uint64_t at_call);
  // Between runs. False if the planned fault was never reached.
  bool restart();
  std::uint64_t calls() const { return calls_; }
  std::function<void()> on_signal;
  bool garbles_spill = false;

  std::string content_of(const std::string& name) const;
  void put(const std::string& name, const std::string& bytes);

  std::unique_ptr<stored_file> open(const path& name, file_access access) override;
  std::unique_ptr<stored_file> open_nameless(const path& folder) override;
  std::unique_ptr<stored_file> lock(const path& name) override { return open(name, file_access::owner_only); }
  void make_folder(const path& /*folder*/) override {}
  std::vector<std::string> list(const path& folder) override;
  void rename(const path& from, const path& to) override;
  void remove(const path& name) override;
  void sync_folder(const path& folder) override;

 private:
  struct change {
    std::uint64_t offset;
    std::optional<std::string> bytes;  // With none, the file is cut there.
  };
  struct content {
    std::string seen;
    std::string durable;
    std::vector<change> unsynced;
  };
  using names = std::map<path, std::shared_ptr<content>>;
  // At once: the name `from`, if any, goes; and `to`, if any, comes to mean `file`.
  struct name_change {
    path from;
    path to;
    std::shared_ptr<content> file;
  };
  class file;

  bool fails(bool needs_room);
  void change_name(const name_change& made);
  void lose_power();
  static void apply(const change& made, std::string& to);
  static void apply(const name_change& made, names& to);

  std::mt19937_64 random_;
  names seen_;
  names durable_;
  std::vector<name_change> unsynced_;

  std::optional<fault> planned_;
  std::uint64_t at_call_ = 0;
  std::uint64_t calls_ = 0;
};

}  // namespace redoflow::testing
