#include "tools/cli/rotation_option.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <memory>
#include <optional>

#include "pipeline/base/errors.hpp"
#include "pipeline/engine/checkpoint/state_folder.hpp"
#include "pipeline/sinks/file/rotating_output.hpp"

namespace redoflow::cli {
namespace {

struct rotation_choices {
  std::optional<rotation> due;
  std::string state;
};

// "5m" is a time, and "5M" a size.
void read_rotation(const std::string& text, rotation& due) {
  const auto set_once = [](auto& limit, auto unset, auto given) {
    if (limit != unset && limit != given)
      throw usage_error("--rotate takes one size and one time at most. Cure: give each once.");
    limit = given;
  };
  if (text.find_first_of("KMGTBkgtb") != std::string::npos) {
    set_once(due.bytes, rotation{}.bytes, read_size("--rotate", text, 1, std::uint64_t{1} << 48));
  } else if (text.find_first_of("smhd") != std::string::npos) {
    set_once(due.age, rotation{}.age, read_duration("--rotate", text));
  } else {
    throw usage_error(
        fmt::format("--rotate: expected a size such as 64M or a time such as 5m, not '{}'", text));
  }
}

void check_rotation(const run_job& job) {
  namespace fs = std::filesystem;
  if (job.state.empty()) throw usage_error("--rotate needs --state, since files end at its checkpoints");
  std::error_code error;
  if (job.output == "-" || job.output.starts_with("sqlite:") || job.output.find("://") != std::string::npos ||
      (fs::exists(job.output, error) && !fs::is_directory(job.output, error)))
    throw usage_error("--rotate needs a folder as -o");
  const auto full = [&](const fs::path& name) {
    return fs::weakly_canonical(fs::absolute(name), error) / "";
  };
  if (full(job.output) == full(job.state)) throw usage_error("--rotate needs another folder than --state");
}

// The checkpoint's name may still be short of the disk when it can be seen.
output_mark durable_mark_in(const std::string& state) {
  const std::optional<checkpoint> last = state_folder::peek(real_files(), state);
  real_files().sync_folder(state);
  return last ? last->writing.records : output_mark{};
}

class rotating_files final : public destination {
 public:
  rotating_files(const destination_context& context, rotation due, const std::string& state)
      : files_(real_files(), context.target, due, [state] { return durable_mark_in(state); }) {
    const output_mark& last = context.last_mark;
    const std::filesystem::path path = last.path;
    std::error_code error;
    if (last.bytes == 0 || path.parent_path() == files_.folder() || !std::filesystem::exists(path, error))
      return;
    context.warn(fmt::format("the output so far ends with the first {} bytes of {}.", last.bytes, last.path));
  }

  sink& lines() override { return files_; }

  std::string finish(run_result& result) override {
    try {
      if (files_.finish()) return {};
    } catch (const std::runtime_error& error) {
      if (!result.failure) result.failure = error.what();
    }
    return " The last file stays hidden until the next run finishes it.";
  }

 private:
  rotating_output files_;
};

}  // namespace

void add_rotation_option(CLI::App& command, run_job& job) {
  const auto choices = std::make_shared<rotation_choices>();
  option_group(command, "Output")
      .each("--rotate", "SIZE|DURATION",
            "Make -o a folder of zstd files, each ended at 64M, say, or 5m; or both",
            [choices, &job](const std::string& text) {
              job.output_content = content::folder;
              read_rotation(text, choices->due ? *choices->due : choices->due.emplace());
            });
  job.find_runner = [choices, find_other = job.find_runner](const run_job& checked) -> runner {
    if (choices->due) check_rotation(checked);
    choices->state = checked.state;
    return find_other ? find_other(checked) : nullptr;
  };
  job.openers.emplace_back([choices](const destination_context& context) -> std::unique_ptr<destination> {
    if (!choices->due) return nullptr;
    return std::make_unique<rotating_files>(context, *choices->due, choices->state);
  });
}

std::string rotation_folder(const sink& records) {
  const auto* files = dynamic_cast<const rotating_output*>(&records);
  return files != nullptr ? files->folder().string() : "";
}

}  // namespace redoflow::cli
