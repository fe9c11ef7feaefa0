#include <re2/re2.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "services/validator/rules/names.h"
#include "services/validator/rules/rules.h"
#include "services/validator/wording.h"

namespace slipway::validator {
namespace {

constexpr size_t kMaxUrlBytes = 2048;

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
                  "bare address");
  } else if (!RE2::FullMatch(url, *kAddress)) {
    report.Refuse(path, absl::StrCat(url.empty() ? "is missing" : "is not a repository's address",
                                     "; write https://host/path, ssh://git@host/path or "
                                     "git@host:path"));
  }
}

}  // namespace

void NormaliseCode(v1::ExperimentSpec& spec, Report& report) {
  const std::string mode = spec.code().sync_mode();
  if (mode.empty() && spec.code().git().ByteSizeLong() == 0) {
    spec.clear_code();
    return;
  }
  if (!mode.empty() && !absl::EqualsIgnoreCase(mode, "git")) {
    report.Refuse("code.syncMode", Quote(mode) + " is not supported; write git, or remove code");
    return;
  }
  spec.mutable_code()->set_sync_mode("git");
  CheckUrl(spec.code().git().url(), report);
  CheckNameIfSet(NameKind::kGitReference, spec.code().git().branch(), "code.git.branch", report);
}

}  // namespace slipway::validator
