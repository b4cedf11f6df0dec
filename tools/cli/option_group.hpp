// Defines commands and their options. CLI11 is slow to compile, so this header keeps it out of its users.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "pipeline/base/quantities.hpp"

namespace CLI {
class App;
}

namespace redoflow::cli {

// `action` is called once the command's options have been read.
CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& help,
                      const std::string& footer, const std::function<void()>& action);
void add_file_arguments(CLI::App& command, std::vector<std::string>& files);
// Adds --config. The file's keys stand at the top, or in a section named after their command. With
// `shared_with`, the file is written for that command, and keys that `command` lacks are skipped. The file's
// name is added to `inputs`, so that no output overwrites it.
void add_config_option(CLI::App& command, std::vector<std::string>* inputs,
                       const std::string& shared_with = "");

// On the command line or in --config. Tells a default from the same value given on purpose.
bool was_given(const CLI::App& app, const std::string& command, const std::string& option);

// For a repeatable option whose values are NAME=VALUE. Throws usage_error when one name has two values.
void check_names_differ(const std::string& option, const std::vector<std::string>& settings);

// Adds options under one heading of the help.
class option_group {
 public:
  option_group(CLI::App& command, std::string heading) : command_(command), heading_(std::move(heading)) {}

  void flag(const std::string& name, bool& target, const std::string& help);
  void flag(const std::string& name, const std::string& help, const std::function<void()>& take);
  void text(const std::string& name, const std::string& kind, std::string& target, const std::string& help);
  // For an option with one value. A second, different one is bad usage.
  void once(const std::string& name, const std::string& kind, const std::string& help,
            const std::function<void(const std::string&)>& take);
  // For an option whose values all count. Each use takes one value, so that a file name may follow.
  void each(const std::string& name, const std::string& kind, const std::string& help,
            const std::function<void(const std::string&)>& take);
  void repeated(const std::string& name, const std::string& kind, std::vector<std::string>& target,
                const std::string& help);
  // Both call `take` with the word's index in `words`. A list has commas between its words.
  void choice(const std::string& name, const std::vector<std::string>& words, const std::string& help,
              const std::function<void(int)>& take);
  void list(const std::string& name, const std::vector<std::string>& words, const std::string& help,
            const std::function<void(int)>& take);

  template <typename Target>
  void number(const std::string& name, Target& target, std::uint64_t least, std::uint64_t most,
              const std::string& help) {
    once(name, "N", help,
         [=, &target](const std::string& text) { target = read_number(name, text, least, most); });
  }

  template <typename Target>
  void size(const std::string& name, Target& target, std::uint64_t least, std::uint64_t most,
            const std::string& help) {
    once(name, "SIZE", help,
         [=, &target](const std::string& text) { target = read_size(name, text, least, most); });
  }

  template <typename Target>
  void duration(const std::string& name, Target& target, const std::string& help) {
    once(name, "DURATION", help,
         [=, &target](const std::string& text) { target = read_duration(name, text); });
  }

 private:
  CLI::App& command_;
  std::string heading_;
};

// Call this once all commands have been added. Afterwards an option that takes one value refuses a second,
// and a login is refused wherever it could become a file's name or a stored setting.
void enforce_option_rules(CLI::App& program);

// Says which argument no option took, without repeating any value, since that may be a password.
std::string describe_stray_argument(const CLI::App& program);

}  // namespace redoflow::cli
