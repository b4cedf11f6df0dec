#include "tests/pipeline/engine/simulated_disk.hpp"

#include <algorithm>
#include <utility>

namespace redoflow::testing {
namespace {

[[noreturn]] void fail() { throw storage_error("a simulated fault"); }

}  // namespace

class simulated_disk::file final : public stored_file {
 public:
  file(simulated_disk& disk, std::shared_ptr<content> held, bool is_spill)
      : disk_(disk), held_(std::move(held)), is_spill_(is_spill) {}

  std::uint64_t size() override { return held_->seen.size(); }

  std::size_t read_at(std::uint64_t offset, char* out, std::size_t size) override {
    const std::size_t count = offset > held_->seen.size() ? 0 : held_->seen.copy(out, size, offset);
    if (is_spill_ && disk_.garbles_spill && count > 0) out[disk_.random_() % count] ^= 4;
    return count;
  }

  void write_at(std::uint64_t offset, std::string_view bytes) override {
    const bool fails = disk_.fails(true);
    make({offset, std::string(bytes.substr(0, fails ? disk_.random_() % (bytes.size() + 1) : bytes.size()))});
    if (fails) fail();
  }

  void truncate(std::uint64_t size) override {
    if (disk_.fails(false)) fail();
    make({size, std::nullopt});
  }

  void sync() override {
    if (disk_.fails(false)) {
      held_->unsynced.clear();
      fail();
    }
    for (const change& each : std::exchange(held_->unsynced, {})) apply(each, held_->durable);
  }

 private:
  void make(change made) {
    apply(made, held_->seen);
    if (!is_spill_) held_->unsynced.push_back(std::move(made));
  }

  simulated_disk& disk_;
  std::shared_ptr<content> held_;
  bool is_spill_;
};

void simulated_disk::apply(const change& made, std::string& to) {
  if (!made.bytes) return to.resize(made.offset);
  if (made.bytes->empty()) return;
  to.resize(std::max(to.size(), made.offset + made.bytes->size()));
  to.replace(made.offset, made.bytes->size(), *made.bytes);
}

void simulated_disk::apply(const name_change& made, names& to) {
  to.erase(made.from);
  if (!made.to.empty()) to[made.to] = made.file;
}

void simulated_disk::plan(fault kind, std::uint64_t at_call) {
  planned_ = kind;
  at_call_ = at_call;
}

// True for the call that is struck. Throws for those that it takes with it.
bool simulated_disk::fails(bool needs_room) {
  const std::uint64_t call = calls_++;
  if (!planned_ || call < at_call_) return false;
  if (call == at_call_) {
    if (planned_ == fault::signal) on_signal();
    return planned_ != fault::signal;
  }
  if (planned_ == fault::kill || planned_ == fault::power_cut || (planned_ == fault::full_disk && needs_room))
    fail();
  return false;
}

bool simulated_disk::restart() {
  const bool has_struck = planned_ && calls_ > at_call_;
  if (planned_ == fault::power_cut) lose_power();
  planned_.reset();
  calls_ = 0;
  return has_struck;
}

void simulated_disk::lose_power() {
  for (const name_change& each : std::exchange(unsynced_, {})) {
    if (random_() % 2 == 0) apply(each, durable_);
  }
  seen_ = durable_;
  for (auto& [name, held] : seen_) {
    for (change& each : std::exchange(held->unsynced, {})) {
      if (each.bytes && random_() % 3 == 0) each.bytes->resize(random_() % (each.bytes->size() + 1));
      if (random_() % 2 == 0) apply(each, held->durable);
    }
    held->seen = held->durable;
  }
}

std::string simulated_disk::content_of(const std::string& name) const {
  return seen_.contains(name) ? seen_.at(name)->seen : "";
}

void simulated_disk::put(const std::string& name, const std::string& bytes) {
  durable_[name] = seen_[name] = std::make_shared<content>(content{bytes, bytes});
}

void simulated_disk::change_name(const name_change& made) {
  const bool is_struck = fails(!made.to.empty());
  if (!is_struck || (planned_ <= fault::power_cut && random_() % 2 == 0)) {
    apply(made, seen_);
    unsynced_.push_back(made);
  }
  if (is_struck) fail();
}

std::unique_ptr<stored_file> simulated_disk::open(const path& name, file_access /*access*/) {
  if (!seen_.contains(name)) change_name({{}, name, std::make_shared<content>()});
  return std::make_unique<file>(*this, seen_.at(name), false);
}

std::unique_ptr<stored_file> simulated_disk::open_nameless(const path& /*folder*/) {
  if (fails(true)) fail();
  return std::make_unique<file>(*this, std::make_shared<content>(), true);
}

std::vector<std::string> simulated_disk::list(const path& folder) {
  std::vector<std::string> found;
  for (const auto& [name, held] : seen_) {
    if (name.parent_path() == folder) found.push_back(name.filename());
  }
  return found;
}

void simulated_disk::rename(const path& from, const path& to) { change_name({from, to, seen_.at(from)}); }

void simulated_disk::remove(const path& name) { change_name({name, {}, nullptr}); }

void simulated_disk::sync_folder(const path& folder) {
  if (fails(false)) fail();
  std::erase_if(unsynced_, [&](const name_change& each) {
    if ((each.to.empty() ? each.from : each.to).parent_path() != folder) return false;
    apply(each, durable_);
    return true;
  });
}

}  // namespace redoflow::testing
