#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <utility>

#include "pipeline/base/errors.hpp"
#include "pipeline/engine/checkpoint/state_folder.hpp"
#include "tools/cli/output_checks.hpp"

namespace redoflow::cli {
namespace {
namespace fs = std::filesystem;

// The files that stand beside a replica while it is open, or after a crash.
constexpr std::string_view replica_endings[] = {"-wal", "-shm", "-journal", "-lock"};

// Follows symbolic links, even one to a file that does not exist yet.
fs::path resolved(const fs::path& name) {
  constexpr int links_max = 40;
  std::error_code error;
  fs::path path = fs::absolute(name, error);
  for (int links = 0; links < links_max && fs::is_symlink(path, error); ++links)
    path = path.parent_path() / fs::read_symlink(path, error);
  if (fs::path whole = fs::weakly_canonical(path, error); !error) path = whole;
  return path.has_filename() ? path : path.parent_path();
}

// Pipes, and devices such as /dev/null, can be shared.
bool is_same_file(const fs::path& left, const fs::path& right) {
  std::error_code error;
  if (!fs::exists(left, error)) return resolved(left) == resolved(right);
  return !fs::is_other(left, error) && fs::equivalent(left, right, error);
}

bool file_starts_with(const fs::path& path, std::string_view signature) {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return false;  // Reading a pipe would block, or take its data.
  std::string start(signature.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), static_cast<std::streamsize>(start.size()));
  return start == signature;
}

bool is_sqlite_database(const fs::path& path) { return file_starts_with(path, "SQLite format 3"); }
bool is_checkpoint(const fs::path& path) { return file_starts_with(path, "redoflow state "); }

bool stands_beside_a_database(const std::string& path) {
  return std::any_of(std::begin(replica_endings), std::end(replica_endings), [&](std::string_view ending) {
    return path.ends_with(ending) && is_sqlite_database(path.substr(0, path.size() - ending.size()));
  });
}

bool belongs_to_state(const fs::path& path, const std::string& folder) {
  if (folder.empty()) return false;
  const fs::path name = resolved(path).filename();
  if (state_folder::uses_name(name.native()) && is_same_file(path, folder / name)) return true;
  std::error_code error;
  return std::any_of(fs::directory_iterator(folder, error), {}, [&](const fs::directory_entry& each) {
    return state_folder::uses_name(each.path().filename().native()) && is_same_file(each.path(), path);
  });
}

bool belongs_to_any_state(const fs::path& path) {
  const fs::path folder = resolved(path).parent_path();
  return is_checkpoint(path) || (is_checkpoint(folder / "checkpoint") && belongs_to_state(path, folder));
}

class overwrite_checker {
 public:
  explicit overwrite_checker(const file_uses& files) : state_(files.state) {
    for (const std::string& name : files.inputs) {
      if (name.empty()) continue;
      taken_.push_back(name == "-" ? used_file{"/dev/stdin", "standard input"} : used_file{name, name});
      if (belongs_to_state(taken_.back().path, state_)) {
        throw usage_error(fmt::format("the state would overwrite {}. Cure: give --state a folder of its own.",
                                      taken_.back().shown));
      }
    }
    if (!state_.empty()) claim({state_, state_});
  }

  void add_replica(const std::string& name) {
    claim({name, name});
    for (const std::string_view ending : replica_endings) claim({resolved(name).concat(ending), name});
  }

  // Several outputs may take turns on standard output.
  void add_standard_output() {
    if (!std::exchange(has_standard_output_, true)) claim_plain({"/dev/stdout", "standard output"});
  }

  void add_output(const std::string& name) {
    claim_plain({name, name});
    if (std::error_code error; fs::is_other(name, error)) return;
    claim_plain({resolved(name).concat(".partial"), name + ".partial"});
  }

 private:
  struct used_file {
    fs::path path;
    std::string shown;
  };

  void claim_plain(const used_file& written) {
    if (is_sqlite_database(written.path)) {
      throw usage_error(
          fmt::format("writing to {0} would overwrite a SQLite database. Cure: choose another name, or give "
                      "replay -o sqlite:{0} to keep a replica in it.",
                      written.shown));
    }
    if (stands_beside_a_database(resolved(written.path))) {
      throw usage_error(
          fmt::format("writing to {} would overwrite a part of a SQLite database. Cure: choose another name.",
                      written.shown));
    }
    claim(written);
  }

  void claim(const used_file& written) {
    if (belongs_to_state(written.path, state_) || belongs_to_any_state(written.path)) {
      throw usage_error(fmt::format(
          "writing to {} would overwrite a state's own file. Cure: choose another name.", written.shown));
    }
    for (const used_file& other : taken_) {
      if (!is_same_file(written.path, other.path)) continue;
      throw usage_error(fmt::format(
          "writing to {} would overwrite {}, which this command also uses. Cure: choose another name.",
          written.shown, other.shown));
    }
    taken_.push_back(written);
  }

  std::string state_;
  std::vector<used_file> taken_;
  bool has_standard_output_ = false;
};

}  // namespace

void check_nothing_is_overwritten(const file_uses& files) {
  overwrite_checker checker(files);
  if (!files.replica.empty()) checker.add_replica(files.replica);
  for (const std::string& name : files.outputs) {
    if (name == "-") {
      checker.add_standard_output();
    } else if (!name.empty()) {
      checker.add_output(name);
    }
  }
}

}  // namespace redoflow::cli
