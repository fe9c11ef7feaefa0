#include "common/auth/grants.h"

#include <openssl/sha.h>

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/yaml/parse.h"

namespace slipway {
namespace {

constexpr size_t kMaxUserNameBytes = 128;
constexpr size_t kMaxNamespaceBytes = 63;

absl::Status ErrorAt(const yaml::Node& node, absl::string_view field, absl::string_view problem) {
  return absl::InvalidArgumentError(
      absl::StrCat("line ", node.place.line, ": ", field, ": ", problem));
}

absl::Status CheckKeys(const yaml::Node& node, absl::string_view field,
                       const std::set<std::string>& known) {
  const std::string list = absl::StrJoin(known, ", ");
  if (!node.is_map()) return ErrorAt(node, field, absl::StrCat("must be a mapping of ", list));
  for (const yaml::Node& entry : node.children) {
    if (!known.contains(entry.key)) {
      return ErrorAt(entry, field,
                     absl::StrCat("has no field \"", Abridge(entry.key, 20), "\"; it has ", list));
    }
  }
  return absl::OkStatus();
}

// Empty if it is absent.
absl::StatusOr<std::string> ScalarOf(const yaml::Node& entry, const char* field) {
  const yaml::Node* node = entry.Find(field);
  if (node == nullptr || node->is_null()) return "";
  if (!node->is_scalar()) return ErrorAt(*node, field, "must be one value");
  return std::string(absl::StripAsciiWhitespace(node->text));
}

absl::StatusOr<UserRoles> ReadRoles(const yaml::Node& entry) {
  const yaml::Node* node = entry.Find("roles");
  if (node == nullptr || !node->is_map()) {
    return ErrorAt(entry, "roles", "must map namespaces to roles, as in {lab: submitter}");
  }
  UserRoles roles;
  for (const yaml::Node& role : node->children) {
    const absl::Status added = AddRole(role.key, role.text, roles);
    if (!added.ok()) return ErrorAt(role, "roles", added.message());
  }
  return roles;
}

void Raise(const UserRoles& more, UserRoles& roles) {
  for (const auto& [name_space, role] : more) roles[name_space] = std::max(roles[name_space], role);
}

absl::Status ReadTokenEntry(const yaml::Node& entry, Grants& grants) {
  RETURN_IF_ERROR(CheckKeys(entry, "a token", {"user", "sha256", "expires", "roles"}));
  Caller caller;
  ASSIGN_OR_RETURN(caller.user, ScalarOf(entry, "user"));
  if (const absl::Status fit = CheckUserName(caller.user); !fit.ok()) {
    return ErrorAt(entry, "user", fit.message());
  }
  ASSIGN_OR_RETURN(caller.roles, ReadRoles(entry));
  ASSIGN_OR_RETURN(const std::string expires, ScalarOf(entry, "expires"));
  if (!expires.empty() && !absl::ParseTime(absl::RFC3339_full, expires, &caller.expires, nullptr) &&
      !absl::ParseTime("%E4Y-%m-%d", expires, &caller.expires, nullptr)) {
    return ErrorAt(*entry.Find("expires"), "expires", "write 2030-01-31, or 2030-01-31T12:00:00Z");
  }
  ASSIGN_OR_RETURN(std::string hash, ScalarOf(entry, "sha256"));
  absl::AsciiStrToLower(&hash);
  if (hash.size() != 2 * SHA256_DIGEST_LENGTH || !std::ranges::all_of(hash, absl::ascii_isxdigit)) {
    return ErrorAt(entry, "sha256", "must be the token's hash, in 64 hex digits");
  }
  if (hash == HashToken("")) return ErrorAt(entry, "sha256", "is the hash of an empty token");
  if (!grants.tokens.emplace(hash, std::move(caller)).second) {
    return ErrorAt(entry, "sha256", "is that of an earlier token too");
  }
  return absl::OkStatus();
}

absl::Status ReadBinding(const yaml::Node& entry, Grants& grants) {
  RETURN_IF_ERROR(CheckKeys(entry, "a binding", {"user", "group", "roles"}));
  ASSIGN_OR_RETURN(const std::string user, ScalarOf(entry, "user"));
  ASSIGN_OR_RETURN(const std::string group, ScalarOf(entry, "group"));
  if (user.empty() == group.empty()) {
    return ErrorAt(entry, "a binding", "must have either a user or a group");
  }
  ASSIGN_OR_RETURN(const UserRoles roles, ReadRoles(entry));
  Raise(roles, user.empty() ? grants.groups[group] : grants.users[user]);
  return absl::OkStatus();
}

absl::StatusOr<Grants> ReadGrants(const yaml::Node& root) {
  if (root.is_null()) {
    return absl::InvalidArgumentError(
        "must hold one YAML document; for no tokens, write \"tokens: []\"");
  }
  RETURN_IF_ERROR(CheckKeys(root, "the file", {"tokens", "bindings"}));
  Grants grants;
  for (const yaml::Node& section : root.children) {
    if (!section.is_list() && !section.is_null())
      return ErrorAt(section, section.key, "must be a list");
    for (const yaml::Node& entry : section.children) {
      RETURN_IF_ERROR(section.key == "tokens" ? ReadTokenEntry(entry, grants)
                                              : ReadBinding(entry, grants));
    }
  }
  return grants;
}

// How often each word stands outside comments, in lower case.
std::map<std::string, int> CountWords(absl::string_view yaml) {
  std::map<std::string, int> counts;
  for (const absl::string_view line : absl::StrSplit(yaml, '\n')) {
    for (const absl::string_view word :
         absl::StrSplit(line.substr(0, line.find('#')), absl::ByAnyChar(" \t\r,:{}[]\"'"),
                        absl::SkipEmpty())) {
      ++counts[absl::AsciiStrToLower(word)];
    }
  }
  return counts;
}

}  // namespace

Grants SalvageGrants(Grants good, absl::string_view before, absl::string_view now) {
  std::map<std::string, int> had = CountWords(before);
  std::map<std::string, int> has = CountWords(now);
  const auto was_removed = [&](const auto& entry) {
    const std::map<std::string, int> words = CountWords(entry.first);
    return words.empty() || std::ranges::any_of(words, [&](const auto& word) {
             return has[word.first] < std::max(had[word.first], 1);
           });
  };
  std::erase_if(good.tokens, was_removed);
  std::erase_if(good.users, was_removed);
  std::erase_if(good.groups, was_removed);
  return good;
}

UserRoles Grants::RolesOf(const std::string& user,
                          const std::vector<std::string>& member_of) const {
  UserRoles roles;
  if (const auto found = users.find(user); found != users.end()) roles = found->second;
  for (const std::string& group : member_of) {
    if (const auto found = groups.find(group); found != groups.end()) Raise(found->second, roles);
  }
  return roles;
}

absl::StatusOr<Grants> ParseGrants(const std::string& yaml) {
  const absl::StatusOr<yaml::Node> root = yaml::Load(yaml);
  if (root.ok()) return ReadGrants(*root);
  const absl::string_view problem = root.status().message();
  const bool is_alias = absl::StrContains(problem, "anchor") || absl::StrContains(problem, "alias");
  return absl::InvalidArgumentError(
      absl::StrCat(problem, is_alias ? "; for every namespace, write \"*\" in quotes" : ""));
}

std::string HashToken(absl::string_view token) {
  unsigned char digest[SHA256_DIGEST_LENGTH];
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), digest);
  return absl::BytesToHexString({reinterpret_cast<const char*>(digest), sizeof digest});
}

absl::Status CheckUserName(absl::string_view name) {
  if (name.empty() || name.size() > kMaxUserNameBytes || !IsUtf8(name) ||
      std::ranges::any_of(name, absl::ascii_iscntrl)) {
    return absl::InvalidArgumentError(
        absl::StrCat("must be a name of 1 to ", kMaxUserNameBytes, " bytes, on one line"));
  }
  // A name is what makes an owner, so this one would own all that the root token has made.
  if (name == kRootUser) {
    return absl::InvalidArgumentError(absl::StrCat(
        "must not be \"", kRootUser, "\", a name that the server reserves for its root token"));
  }
  return absl::OkStatus();
}

absl::Status AddRole(const std::string& name_space, absl::string_view role, UserRoles& roles) {
  const auto fits = [](char c) {
    return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '-';
  };
  const std::string shown = absl::StrCat("\"", Abridge(name_space, 80), "\"");
  if (name_space != kEveryNamespace &&
      (name_space.empty() || name_space.size() > kMaxNamespaceBytes ||
       !std::ranges::all_of(name_space, fits))) {
    return absl::InvalidArgumentError(absl::StrCat(
        shown, " is no namespace; write lower-case letters, digits and \"-\", or \"*\" for all"));
  }
  for (const UserRole known : {UserRole::kViewer, UserRole::kSubmitter, UserRole::kAdmin}) {
    if (!absl::EqualsIgnoreCase(role, RoleWord(known))) continue;
    if (roles.emplace(name_space, known).second) return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrCat(shown, " has two roles; keep the higher"));
  }
  return absl::InvalidArgumentError(
      absl::StrCat("\"", Abridge(role, 20), "\" is no role; write viewer, submitter or admin"));
}

}  // namespace slipway
