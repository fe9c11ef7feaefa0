#include "tools/cli/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <iostream>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "tools/cli/output/words.h"

namespace slipway::cli {
namespace {

// These return what is wrong with `text`, or nothing.
std::string Assign(const std::string& text, std::string& value) {
  value = text;
  return "";
}

std::string Assign(const std::string& text, std::vector<std::string>& values) {
  values.push_back(text);
  return "";
}

template <typename Number>
std::string Assign(const std::string& text, std::optional<Number>& value) {
  const bool good = absl::SimpleAtoi(text, &value.emplace()) && !std::cmp_less(*value, 0);
  return good ? "" : "is not a whole number from 0";
}

std::string Assign(const std::string& text, absl::Duration& value) {
  const bool good = absl::ParseDuration(text, &value) && value >= absl::ZeroDuration();
  return good ? "" : "is not a duration; write 90s, 30m or 2h";
}

void Add(CLI::App& app, const Argument& argument, bool* value) {
  app.add_flag(argument.names, *value, argument.help);
}

template <typename Value>
void Add(CLI::App& app, const Argument& argument, Value* value) {
  const auto assign = [argument, value](const CLI::results_t& texts) {
    for (const std::string& text : texts) {
      // An unset shell variable must not turn `--tag "$TAG"` into no filter.
      const std::string problem = text.empty()                         ? "is empty"
                                  : !argument.is_path && !IsUtf8(text) ? "is not UTF-8"
                                                                       : Assign(text, *value);
      if (!problem.empty()) {
        throw CLI::ValidationError(argument.names, absl::StrCat("\"", text, "\" ", problem));
      }
    }
    return true;
  };
  CLI::Option* option = app.add_option(argument.names, CLI::callback_t(assign), argument.help);
  option->type_name(argument.value_name)->required(argument.required);
  if constexpr (std::is_same_v<Value, std::vector<std::string>>) {
    option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    // A flag takes one value each time, so that a file may follow it.
    if (option->get_positional()) option->expected(1, -1)->allow_extra_args();
  }
}

void AddAll(CLI::App& app, const Arguments& arguments) {
  for (const Argument& argument : arguments) {
    if (argument.names == "--") {
      app.footer("-- COMMAND...: " + argument.help);
      continue;
    }
    std::visit([&](auto* value) { Add(app, argument, value); }, argument.value);
  }
}

// Hands the words after "--" to the command, if it is one of `takers`. Returns how many are left.
int TakeTrailingWords(const CLI::App& root, std::span<char*> words,
                      const std::map<std::string, std::vector<std::string>*>& takers) {
  const auto dashes = std::ranges::find(words, absl::string_view("--"));
  const auto command = std::find_if(words.begin() + 1, dashes, [&root](const char* word) {
    return !root.get_subcommands([word](const auto* app) { return app->check_name(word); }).empty();
  });
  const auto taker = command == dashes ? takers.end() : takers.find(*command);
  if (dashes == words.end() || taker == takers.end()) return static_cast<int>(words.size());
  taker->second->assign(dashes + 1, words.end());
  return static_cast<int>(dashes - words.begin());
}

// "slipway server stop" and its App, or as much of that as the command line has.
std::pair<std::string, CLI::App*> Innermost(CLI::App& root) {
  std::string words = root.get_name();
  CLI::App* app = &root;
  while (!app->get_subcommands().empty()) {
    app = app->get_subcommands().front();
    absl::StrAppend(&words, " ", app->get_name());
  }
  return {words, app};
}

// What to say if a word stands where `app`, which `words` name, or a group below it takes a
// command.
std::optional<std::string> DescribeUnknownCommand(const CLI::App& app, const std::string& words) {
  if (app.get_subcommands(nullptr).empty()) return std::nullopt;
  const std::vector<std::string> unread = app.remaining();
  if (!unread.empty() && !unread.front().starts_with('-')) {
    return absl::StrCat("there is no command \"", Printable(unread.front()), "\"; `", words,
                        " --help` lists the commands");
  }
  if (app.get_subcommands().empty()) return std::nullopt;
  const CLI::App& chosen = *app.get_subcommands().front();
  return DescribeUnknownCommand(chosen, absl::StrCat(words, " ", chosen.get_name()));
}

// Prints what the last of `words`, which is being typed, may become: a flag or a command.
void PrintCompletions(const CLI::App& root, std::span<char*> words) {
  const CLI::App* app = &root;
  bool wants_value = false;
  for (const std::string word : words.first(words.size() - 1)) {
    if (std::exchange(wants_value, false)) continue;
    const CLI::Option* flag = word.starts_with('-') ? app->get_option_no_throw(word) : nullptr;
    wants_value = flag != nullptr && flag->get_items_expected_max() > 0;
    const auto named =
        app->get_subcommands([&](const auto* each) { return each->check_name(word); });
    if (!named.empty()) app = named.front();
  }
  if (wants_value) return;

  const std::string start = words.back();
  const auto offer = [&start](const std::string& candidate) {
    if (candidate.starts_with(start)) std::cout << candidate << "\n";
  };
  for (const CLI::App* command : app->get_subcommands(nullptr)) offer(command->get_name());
  if (!start.starts_with('-')) return;
  for (const CLI::Option* flag : app->get_options()) {
    for (const std::string& name : flag->get_lnames()) offer("--" + name);
  }
}

}  // namespace

std::variant<Command*, ExitCode> ParseCommandLine(int argc, char** argv, const Arguments& global,
                                                  const std::vector<CommandEntry>& entries) {
  CLI::App root("Runs distributed training jobs, on this machine or on a cluster.", "slipway");
  root.set_version_flag("--version", "slipway " SLIPWAY_VERSION);
  root.require_subcommand(0, 1);
  root.get_formatter()->label("SUBCOMMAND", "COMMAND");
  AddAll(root, global);
  std::map<const CLI::App*, Command*> commands;
  std::map<std::string, std::vector<std::string>*> takers;
  for (const CommandEntry& entry : entries) {
    const size_t space = entry.name.find(' ');
    CLI::App& parent =
        space == std::string::npos ? root : *root.get_subcommand(entry.name.substr(0, space));
    CLI::App& app = *parent.add_subcommand(entry.name.substr(space + 1), entry.summary);
    app.group("Commands");
    Arguments arguments;
    if (entry.command != nullptr) entry.command->AddTo(arguments);
    AddAll(app, arguments);
    AddAll(app, global);
    if (const auto rest = std::ranges::find(arguments, "--", &Argument::names);
        rest != arguments.end()) {
      takers[entry.name] = std::get<std::vector<std::string>*>(rest->value);
    }
    commands[&app] = entry.command.get();
  }

  // How the scripts of deploy/completion/ call.
  if (argc > 2 && absl::string_view(argv[1]) == "__complete") {
    PrintCompletions(root, {argv + 2, argv + argc});
    return ExitCode::kSuccess;
  }
  try {
    root.parse(TakeTrailingWords(root, {argv, argv + argc}, takers), argv);
  } catch (const CLI::Success& request) {
    root.exit(request);
    return ExitCode::kSuccess;
  } catch (const CLI::ParseError& error) {
    if (const auto unknown = DescribeUnknownCommand(root, root.get_name())) {
      std::cerr << "slipway: " << *unknown << "\n";
    } else {
      std::cerr << "slipway: " << Printable(error.what()) << "\nSee `" << Innermost(root).first
                << " --help`.\n";
    }
    return ExitCode::kBadInput;
  }
  for (const auto& [name, words] : takers) {
    if (std::ranges::all_of(*words, IsUtf8)) continue;
    std::cerr << "slipway: the command has a word that is not UTF-8\n";
    return ExitCode::kBadInput;
  }
  if (Command* chosen = commands[Innermost(root).second]) return chosen;
  std::cerr << root.help();
  return ExitCode::kBadInput;
}

}  // namespace slipway::cli
