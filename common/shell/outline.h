#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace slipway::shell {

// The parts of a bash script that Slipway acts on. Each is a view into the script's own text.
struct Outline {
  // Nothing if the script has a syntax error, or syntax that this does not know.
  static std::optional<Outline> Read(absl::string_view script);

  // Every simple command, as its words without assignments and redirections.
  std::vector<std::vector<absl::string_view>> commands;
  // Every stage of a pipeline but its last, unless the pipeline is put in the background.
  std::vector<absl::string_view> producers;
  // The `a` and `b` of each statement `a && b && c` whose result nothing looks at, unless they are
  // tests themselves. The shell goes on silently after they fail, even under `set -e`.
  std::vector<absl::string_view> unchecked;
  // Each `&` that puts a statement in the background.
  std::vector<absl::string_view> ampersands;
  // The script is one simple command, and nothing else.
  bool is_one_command = false;
};

// As one word of a shell script.
std::string Quote(absl::string_view text);

}  // namespace slipway::shell
