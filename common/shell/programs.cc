#include "common/shell/programs.h"

#include <algorithm>

#include "absl/strings/match.h"

namespace slipway::shell {

absl::string_view BaseName(absl::string_view path) { return path.substr(path.rfind('/') + 1); }

bool IsPython(absl::string_view path) { return absl::StartsWith(BaseName(path), "python"); }

std::string ProgramName(absl::Span<const std::string> argv) {
  if (argv.empty()) return "";
  if (IsPython(argv.front())) {
    for (const std::string& word : argv.subspan(1)) {
      if (word == "-c" || word == "-") break;
      if (!absl::StartsWith(word, "-")) return std::string(BaseName(word));
    }
  }
  return std::string(BaseName(argv.front()));
}

ProgramKind KindOf(absl::string_view name) {
  if (std::ranges::count(kShells, name) > 0) return ProgramKind::kShell;
  if (std::ranges::count(kRankLaunchers, name) > 0) return ProgramKind::kRankLauncher;
  return std::ranges::count(kWrappers, name) > 0 ? ProgramKind::kWrapper : ProgramKind::kProgram;
}

}  // namespace slipway::shell
