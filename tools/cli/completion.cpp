// Both scripts find the command from the words so far, and then look in two generated tables: what an
// option's value may be, and what else may follow a command.
#include <fmt/format.h>

#include <algorithm>

#include "tools/cli/command_tree.hpp"
#include "tools/cli/terminal.hpp"

namespace redoflow::cli {
namespace {

constexpr std::string_view bash_script = R"(# Completion of redoflow for bash. Made by `redoflow manual bash`.
_redoflow() {{
  local command=redoflow word=$2 option=$3 each offers=() names=() paths=''
  for each in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case "$command $each" in {commands}) command+=" $each" ;; esac
  done
  # bash splits --name=value into three words.
  [[ $option == = ]] && option=${{COMP_WORDS[COMP_CWORD-2]}}
  case "$command $option" in
{values}    *)
      case $command in
{arguments}      esac
      [[ $word == -* || ${{#offers[@]}}$paths == 0 ]] && offers=("${{names[@]}}") paths=''
  esac
  COMPREPLY=()
  for each in "${{offers[@]}}"; do
    [[ $each == "$word"* ]] && COMPREPLY+=("$each")
  done
  [[ -z $paths ]] || compopt -o default
}}
complete -F _redoflow redoflow
)";

constexpr std::string_view zsh_script = R"(#compdef redoflow
# Completion of redoflow for zsh. Made by `redoflow manual zsh`.
local command=redoflow option=$words[CURRENT-1] each paths=''
local -a offers names
for each in "${{(@)words[2,CURRENT-1]}}"; do
  case "$command $each" in {commands}) command+=" $each" ;; esac
done
compset -P 1 '--[^=]#=' && option=${{IPREFIX%=}}
  case "$command $option" in
{values}    *)
      case $command in
{arguments}      esac
      [[ $PREFIX == -* || $#offers$paths == 0 ]] && offers=("$names[@]") paths=''
  esac
if [[ -n $paths ]]; then _files; else _describe "$command" offers; fi
)";

// What differs between the shells.
struct shell {
  std::string_view script;
  bool shows_help;

  std::string offer(const std::string& word, const std::string& help) const {
    return " " + shell_word(shows_help ? word + ":" + help : word);
  }
};

std::string value_cases(const command_entry& command) {
  std::string out;
  for (const option_entry& option : command.options) {
    if (option.names.empty() || option.value.empty()) continue;
    std::vector<std::string> patterns;
    for (const std::string& name : option.names) patterns.push_back(shell_word(command.path + " " + name));
    std::string offers;
    for (const std::string& choice : option.choices) offers += " " + shell_word(choice);
    out += fmt::format("    {}) {} ;;\n", fmt::join(patterns, "|"),
                       option.takes_path() ? "paths=yes" : fmt::format("offers=({} )", offers));
  }
  return out;
}

std::string argument_case(const command_entry& command, const shell& target) {
  std::string offers;
  std::string options;
  for (const command_entry& each : command.commands) offers += target.offer(each.name(), each.help);
  for (const option_entry& each : command.options) {
    for (const std::string& name : each.names) options += target.offer(name, each.help);
  }
  const bool takes_paths =
      std::any_of(command.options.begin(), command.options.end(),
                  [](const option_entry& each) { return each.names.empty() && each.takes_path(); });
  return fmt::format("        {}) offers=({} ) names=({} ){} ;;\n", shell_word(command.path), offers, options,
                     takes_paths ? " paths=yes" : "");
}

std::string completion(const command_entry& program, const shell& target) {
  std::vector<std::string> commands;
  std::string values;
  std::string arguments;
  for (const command_entry* each : flatten(program)) {
    if (each != &program) commands.push_back(shell_word(each->path));
    values += value_cases(*each);
    arguments += argument_case(*each, target);
  }
  return fmt::format(fmt::runtime(target.script),
                     fmt::arg("commands", fmt::format("{}", fmt::join(commands, "|"))),
                     fmt::arg("values", values), fmt::arg("arguments", arguments));
}

}  // namespace

std::string bash_completion(const command_entry& program) {
  return completion(program, {bash_script, false});
}
std::string zsh_completion(const command_entry& program) { return completion(program, {zsh_script, true}); }

}  // namespace redoflow::cli
