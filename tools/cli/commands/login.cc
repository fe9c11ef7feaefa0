#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/status_macros.h"
#include "tools/cli/logins.h"
#include "tools/cli/output/words.h"
#include "tools/cli/session.h"

namespace slipway::cli {
namespace {

absl::StatusOr<Login> LoginOf(const Session& session) {
  if (session.server().address.empty()) {
    return absl::InvalidArgumentError(
        "name the server with --server or SLIPWAY_SERVER; your own needs no signing in");
  }
  return Login(session.own_server().data_dir(), session.server().address);
}

absl::StatusOr<ExitCode> ShowCaller(Session& session) {
  ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
  ASSIGN_OR_RETURN(const v1::Me me, client->Send(v1::GetMeRequest()));
  const std::map<std::string, std::string> roles(me.roles().begin(), me.roles().end());
  const auto describe = [](std::string* out, const auto& entry) {
    absl::StrAppend(out, entry.second, " in ",
                    entry.first == "*" ? "every namespace" : entry.first);
  };
  const std::string held = roles.empty() ? "no role yet; ask the server's admin for one"
                                         : absl::StrJoin(roles, ", ", describe);
  session.Print(me, Printable(absl::StrCat(me.user(), ": ", held)) + "\n");
  return ExitCode::kSuccess;
}

class LoginCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    arguments.push_back(
        {"--print-token", &print_token_, "Only print a fresh token of the present sign-in"});
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    Console& console = session.console();
    ASSIGN_OR_RETURN(const Login login, LoginOf(session));
    if (print_token_) {
      ASSIGN_OR_RETURN(const std::string token, login.Token());
      console.Print(Stream::kOut, token + "\n");
      return ExitCode::kSuccess;
    }
    // With no token of an earlier sign-in, which may have ended.
    ASSIGN_OR_RETURN(client::Router router,
                     client::MakeRouter(session.server(), session.own_server()));
    ASSIGN_OR_RETURN(const v1::SignIn provider,
                     client::Client({std::move(router)}).Send(v1::GetSignInRequest()));
    if (provider.device_authorization_endpoint().empty()) {
      return absl::FailedPreconditionError(absl::StrCat(
          provider.issuer().empty() ? "this server has no OIDC provider"
                                    : "this server knows of no device flow at " + provider.issuer(),
          "; ask its admin for a token, and give it as SLIPWAY_TOKEN"));
    }
    RETURN_IF_ERROR(login.SignIn(provider, [&console](const auto& url, const auto& code) {
      console.Note(Printable(absl::StrCat("Open ", url, " and confirm the code ", code)));
    }));
    if (!session.server().token.empty() || !session.server().token_file.empty()) {
      console.Note("Signed in, but the token that you have set is used for as long as it is set.");
    }
    return ShowCaller(session);
  }

 private:
  bool print_token_ = false;
};

class LogoutCommand : public Command {
 public:
  absl::StatusOr<ExitCode> Run(Session& session) override {
    ASSIGN_OR_RETURN(const Login login, LoginOf(session));
    ASSIGN_OR_RETURN(const bool was_signed_in, login.Forget());
    session.console().Note(was_signed_in ? "Signed out." : "You were not signed in.");
    return ExitCode::kSuccess;
  }
};

class WhoAmICommand : public Command {
 public:
  absl::StatusOr<ExitCode> Run(Session& session) override { return ShowCaller(session); }
};

}  // namespace

std::unique_ptr<Command> MakeLogin() { return std::make_unique<LoginCommand>(); }
std::unique_ptr<Command> MakeLogout() { return std::make_unique<LogoutCommand>(); }
std::unique_ptr<Command> MakeWhoAmI() { return std::make_unique<WhoAmICommand>(); }

}  // namespace slipway::cli
