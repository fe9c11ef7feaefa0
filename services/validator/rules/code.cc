#include <re2/re2.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/wording.h"
#include "common/spec/snapshot.h"
#include "services/validator/rules/names.h"
#include "services/validator/rules/rules.h"

namespace slipway::validator {
namespace {

constexpr size_t kMaxUrlBytes = 2048;
constexpr size_t kMaxCredentialBytes = 32 << 10;

// Over HTTP even a lone user name is usually a token, and so is a query.
const LazyRE2 kCredentials = {R"((?is)https?://(?:[^/]*@|.*\?).*|ssh://[^/]*:[^/]*@.*)"};
// A URL, or git's own user@host:path. No part starts with "-", which git would take for an option.
const LazyRE2 kAddress = {
    R"((?i:https?://|ssh://(?:\w[-.\w]*@)?)(?:\w[-.\w]*|\[[[:xdigit:]:]+\])(?::\d+)?/[[:graph:]]+)"
    R"(|\w[-.\w]*@\w[-.\w]*:[\w/~][[:graph:]]*)"};

// The address is never quoted: even a malformed one may hold a password.
void CheckUrl(const std::string& url, Report& report) {
  const std::string path = "code.git.url";
  if (url.size() > kMaxUrlBytes) {
    report.Refuse(path, OverLimit(url.size(), "bytes", kMaxUrlBytes));
  } else if (RE2::FullMatch(url, *kCredentials)) {
    report.Refuse(path,
                  "holds a user name, password or query, and a spec is stored and shown; write the "
                  "bare address, and give code.git.username and code.git.password");
  } else if (!RE2::FullMatch(url, *kAddress)) {
    report.Refuse(path, absl::StrCat(url.empty() ? "is missing" : "is not a repository's address",
                                     "; write https://host/path, ssh://git@host/path or "
                                     "git@host:path"));
  }
}

// No description quotes a value.
void CheckCredentials(const v1::GitSource& git, Report& report) {
  const bool over_http = absl::StartsWithIgnoreCase(git.url(), "http");
  const auto check = [&](const char* key, const std::string& value, bool for_http) {
    const std::string path = Path("code.git", key);
    if (!value.empty() && for_http != over_http) {
      report.Refuse(path, for_http ? "is for an HTTPS address; over SSH, give sshKey"
                                   : "is for an SSH address; over HTTPS, give a password");
    } else if (value.size() > kMaxCredentialBytes) {
      report.Refuse(path, OverLimit(value.size(), "bytes", kMaxCredentialBytes));
    } else if (absl::StrContains(value, '\0')) {
      report.Refuse(path, "holds a NUL character; remove it");
    } else if (for_http && value.find_first_of("\r\n") != std::string::npos) {
      report.Refuse(path, "holds a line break; write it on one line, and not after `|`");
    }
  };
  check("username", git.username(), /*for_http=*/true);
  check("password", git.password(), /*for_http=*/true);
  check("sshKey", git.ssh_key(), /*for_http=*/false);
  check("knownHosts", git.known_hosts(), /*for_http=*/false);
  if (git.trust_certs()) {
    report.Warn("code.git.trustCerts",
                "turns off the check of the server's identity, so whoever is in between can change "
                "the code and read the credentials");
  }
}

void NormaliseSnapshot(v1::CodeSpec& code, Report& report) {
  if (code.git().ByteSizeLong() > 0 || absl::EqualsIgnoreCase(code.sync_mode(), "git")) {
    report.Refuse("code", "names both git and a snapshot; keep one");
  } else if (!IsSnapshotId(code.snapshot())) {
    report.Refuse("code.snapshot",
                  absl::StrCat(code.snapshot().empty() ? "is missing"
                                                       : Quote(code.snapshot()) + " is not an id",
                               "; `slipway submit --code DIR` uploads a directory, and sets this"));
  }
  code.clear_git();
  code.set_sync_mode("snapshot");
}

}  // namespace

void NormaliseCode(v1::ExperimentSpec& spec, Report& report) {
  const std::string mode = spec.code().sync_mode();
  const bool is_snapshot = absl::EqualsIgnoreCase(mode, "snapshot");
  if (!mode.empty() && !is_snapshot && !absl::EqualsIgnoreCase(mode, "git")) {
    report.Refuse("code.syncMode", Quote(mode) + " is not supported; write git, or remove code");
    return;
  }
  if (is_snapshot || !spec.code().snapshot().empty()) {
    return NormaliseSnapshot(*spec.mutable_code(), report);
  }
  if (mode.empty() && spec.code().git().ByteSizeLong() == 0) {
    spec.clear_code();
    return;
  }
  spec.mutable_code()->set_sync_mode("git");
  CheckUrl(spec.code().git().url(), report);
  CheckCredentials(spec.code().git(), report);
  CheckNameIfSet(NameKind::kGitReference, spec.code().git().branch(), "code.git.branch", report);
}

}  // namespace slipway::validator
