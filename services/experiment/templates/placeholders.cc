#include "services/experiment/templates/placeholders.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace slipway::experiment {
namespace {

bool LooksLikeName(const std::string& text) {
  const auto fits = [](char c) { return absl::ascii_isalnum(c) || absl::StrContains("_.-", c); };
  return !text.empty() && (absl::ascii_isalpha(text.front()) || text.front() == '_') &&
         std::ranges::all_of(text, fits);
}

}  // namespace

Placeholders::Placeholders(const v1::Template& definition) {
  for (const v1::Parameter& parameter : definition.parameters()) {
    parameters_[parameter.name()] = &parameter;
  }
}

const v1::Parameter* Placeholders::Find(const std::string& name) const {
  const auto found = parameters_.find(name);
  return found == parameters_.end() ? nullptr : found->second;
}

std::vector<Piece> Placeholders::Split(absl::string_view text, const std::string& path) const {
  std::vector<Piece> pieces;
  size_t done = 0;
  for (size_t from = 0, close = 0; (close = text.find("}}", from)) != absl::string_view::npos;
       from = close + 2) {
    const size_t open = text.substr(from, close - from).rfind("{{");
    if (open == absl::string_view::npos) continue;
    const size_t begin = from + open;
    std::string name(absl::StripAsciiWhitespace(text.substr(begin + 2, close - begin - 2)));
    if (const std::string scoped = absl::StrCat(path, ":", name); Find(scoped) != nullptr) {
      name = scoped;
    }
    if (Find(name) == nullptr && !LooksLikeName(name)) continue;
    if (begin > done) pieces.push_back({std::string(text.substr(done, begin - done))});
    pieces.push_back({.parameter = name});
    done = close + 2;
  }
  if (!pieces.empty() && done < text.size()) pieces.push_back({std::string(text.substr(done))});
  return pieces;
}

std::vector<Blank> Placeholders::BlanksOf(Tree& spec) const {
  std::vector<Blank> blanks;
  for (const Leaf& leaf : Leaves(spec)) {
    const std::string& text = leaf.value->string_value();
    std::vector<Piece> pieces = Split(text, leaf.path);
    // A block of YAML ends in a line feed, which does not make `{{command}}` a part of a command.
    if (leaf.is_shell && pieces.size() > 1) {
      std::vector<Piece> stripped = Split(absl::StripAsciiWhitespace(text), leaf.path);
      if (stripped.size() == 1) pieces = std::move(stripped);
    }
    const v1::Parameter* named = Find(leaf.path);
    if (pieces.empty() && named != nullptr && !named->generated()) {
      pieces.push_back({.parameter = leaf.path});
    }
    if (!pieces.empty()) blanks.push_back({leaf, std::move(pieces)});
  }
  return blanks;
}

bool IsCredential(const std::string& path) {
  const std::string folded = FoldPath(path);
  return folded == "code.git.username" || folded == "code.git.password" ||
         folded == "code.git.sshkey";
}

}  // namespace slipway::experiment
