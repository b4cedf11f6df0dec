// The harness's temporary files. Every failure is a std::runtime_error that names the file.
#pragma once

#include <filesystem>
#include <fstream>
#include <functional>

#include "bench/harness/json.hpp"

namespace redoflow::harness {

// Private to this user, since it may hold rows of a real dump. It goes with its contents.
class scratch_folder {
 public:
  scratch_folder();
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder();

  std::string file(std::string_view name) const { return (path_ / name).string(); }

 private:
  std::filesystem::path path_;
};

class lines_writer {
 public:
  explicit lines_writer(std::string path);

  void write(const json& row);
  void close();
  std::ostream& stream() { return out_; }

 private:
  void check() const;

  std::string path_;
  std::ofstream out_;
};

void for_each_row(const std::string& path, const std::function<void(const json&)>& visit);

}  // namespace redoflow::harness
