#include <google/protobuf/struct.pb.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "common/auth/grants.h"
#include "common/base/retention.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/yaml/documents.h"
#include "tools/cli/session.h"

namespace slipway::cli {
namespace {

// 200 bits, after a prefix by which a scanner for secrets can know it.
constexpr char kTokenPrefix[] = "slipway_";
constexpr size_t kTokenLength = 40;

class TokenCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    arguments.push_back(
        {.names = "USER", .value = &user_, .help = "Whose token it is", .required = true});
    arguments.push_back({.names = "--role",
                         .value = &roles_,
                         .help = "viewer, submitter or admin, in a namespace or in '*'; repeat it",
                         .value_name = "NAMESPACE=ROLE",
                         .required = true});
    arguments.push_back({"--lifetime", &lifetime_,
                         "How long it lasts: 12h, 30d or forever, the default", "DURATION"});
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    const std::string token = kTokenPrefix + RandomName(kTokenLength);
    ASSIGN_OR_RETURN(const google::protobuf::Struct entry, Entry(token));
    google::protobuf::Struct report;
    (*report.mutable_fields())["token"].set_string_value(token);
    *(*report.mutable_fields())["entry"].mutable_struct_value() = entry;
    // JSON is YAML too, and on one line it fits any indentation.
    ASSIGN_OR_RETURN(const std::string line, ToDocument(entry, Format::kJson, {.one_line = true}));
    session.Print(report, absl::StrCat("The token, which is stored nowhere:\n\n  ", token,
                                       "\n\nIts entry, for under `tokens:` in the server's "
                                       "--tokens-file:\n\n  - ",
                                       line));
    return ExitCode::kSuccess;
  }

 private:
  absl::StatusOr<google::protobuf::Struct> Entry(const std::string& token) const {
    if (const absl::Status fit = CheckUserName(user_); !fit.ok()) {
      return absl::InvalidArgumentError(absl::StrCat("USER: ", fit.message()));
    }
    UserRoles roles;
    for (const std::string& given : roles_) {
      const std::pair<std::string, std::string> parts =
          absl::StrSplit(given, absl::MaxSplits('=', 1));
      if (parts.second.empty()) {
        return absl::InvalidArgumentError("--role: write NAMESPACE=ROLE, such as lab=submitter");
      }
      if (const absl::Status added = AddRole(parts.first, parts.second, roles); !added.ok()) {
        return absl::InvalidArgumentError(absl::StrCat("--role: ", added.message()));
      }
    }
    google::protobuf::Struct entry;
    auto& fields = *entry.mutable_fields();
    fields["user"].set_string_value(user_);
    fields["sha256"].set_string_value(HashToken(token));
    auto& role_fields = *fields["roles"].mutable_struct_value()->mutable_fields();
    for (const auto& [name_space, role] : roles) {
      role_fields[name_space].set_string_value(std::string(RoleWord(role)));
    }
    ASSIGN_OR_RETURN(const absl::Duration lifetime, ParseRetention("--lifetime", lifetime_));
    if (lifetime != absl::InfiniteDuration()) {
      fields["expires"].set_string_value(
          absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::Now() + lifetime, absl::UTCTimeZone()));
    }
    return entry;
  }

  std::string user_;
  std::vector<std::string> roles_;
  std::string lifetime_ = "forever";
};

}  // namespace

std::unique_ptr<Command> MakeToken() { return std::make_unique<TokenCommand>(); }

}  // namespace slipway::cli
