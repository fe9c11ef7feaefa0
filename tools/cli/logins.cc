#include "tools/cli/logins.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "common/auth/discovery.h"
#include "common/auth/json_text.h"
#include "common/auth/jwt.h"
#include "common/base/files.h"
#include "common/base/owned.h"
#include "common/base/replace_file.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/http/client.h"
#include "common/http/origin.h"

namespace slipway::cli {
namespace {

using LoginJson = nlohmann::json;

LoginJson ParseLoginJson(const std::string& text) {
  return LoginJson::parse(text, nullptr, /*allow_exceptions=*/false);
}

// Some providers write their numbers as strings.
absl::Duration SecondsOf(const LoginJson& object, const char* name, absl::Duration otherwise) {
  const auto found = object.find(name);
  if (found != object.end() && found->is_number()) return absl::Seconds(found->get<double>());
  int64_t seconds = 0;
  return absl::SimpleAtoi(TextOf(object, name), &seconds) ? absl::Seconds(seconds) : otherwise;
}

// The provider's answer, which has `error` if it is a refusal. UNAVAILABLE if it gives neither.
absl::StatusOr<LoginJson> PostForm(const std::string& url,
                                   const std::map<std::string, std::string>& fields) {
  RETURN_IF_ERROR(CheckProviderUrl(url));
  const auto encode = [](std::string* out, const auto& field) {
    const Owned<char, curl_free> value(
        curl_easy_escape(nullptr, field.second.data(), static_cast<int>(field.second.size())));
    absl::StrAppend(out, field.first, "=", value.get());
  };
  const http::ConnectionSettings connection{
      .authority_file = std::string(absl::NullSafeStringView(std::getenv("SLIPWAY_OIDC_CA_FILE"))),
      .bypass_proxy = http::Origin::Of(url).value_or(http::Origin()).IsLoopback()};
  const http::ClientResponse response =
      http::Fetch({.method = "POST",
                   .url = url,
                   .headers = {"Accept: application/json"},
                   .body = absl::StrJoin(fields, "&", encode),
                   .connection = std::make_shared<const http::ConnectionSettings>(connection),
                   .timeout = absl::Seconds(15),
                   .max_body_bytes = 1 << 20});
  if (response.code == 0) {
    return absl::UnavailableError(absl::StrCat("cannot reach ", url, ": ", response.body));
  }
  LoginJson answer = ParseLoginJson(response.body);
  const bool is_refusal = response.code / 100 == 4 && response.code != http::kTooManyRequests;
  if (response.code == http::kOk && answer.is_object()) return answer;
  if (is_refusal && !TextOf(answer, "error").empty()) return answer;
  const std::string status = absl::StrCat("HTTP status ", response.code);
  if (is_refusal) return LoginJson{{"error", status}};
  return absl::UnavailableError(absl::StrCat(url, " answered with ", status));
}

std::string RefusalIn(const LoginJson& answer) {
  const std::string description = TextOf(answer, "error_description");
  return Abridge(
      absl::StrCat(TextOf(answer, "error"), description.empty() ? "" : ": ", description), 300);
}

// How long a new token has left. Its `iat` may be minutes before its issue, as Entra's is, and this
// machine's clock may be wrong. So the shorter estimate counts, unless the clock leaves no time.
absl::Duration TimeLeft(const LoginJson& claims, absl::Duration now) {
  const absl::Duration expiry = SecondsOf(claims, "exp", now);
  const absl::Duration lifetime = expiry - SecondsOf(claims, "iat", now);
  return expiry > now ? std::min(lifetime, expiry - now) : lifetime;
}

// Puts the tokens of the provider's answer into `login`.
absl::Status TakeTokens(const LoginJson& answer, LoginJson& login) {
  const std::string kind = TextOf(login, "token_kind");
  const std::string token = TextOf(answer, kind);
  if (token.empty() && kind == "id_token") {
    return absl::UnauthenticatedError(
        "the provider gave no ID token (to use its access tokens, the server needs "
        "--oidc-client-id, and their audience as --oidc-audience)");
  }
  const absl::StatusOr<Jwt> jwt = Jwt::Parse(token);
  if (!jwt.ok() || !std::ranges::all_of(token, absl::ascii_isgraph)) {
    return absl::UnauthenticatedError(
        absl::StrCat("the provider's answer has no ", kind, " that is a JWT"));
  }
  const absl::Duration now = absl::Now() - absl::UnixEpoch();
  const absl::Duration left = TimeLeft(ParseLoginJson(jwt->claims), now);
  login["token"] = token;
  login["expires"] = absl::ToDoubleSeconds(now + left);
  login["refresh_at"] = absl::ToDoubleSeconds(now + left - std::min(left / 2, absl::Minutes(1)));
  if (const std::string next = TextOf(answer, "refresh_token"); !next.empty()) {
    login["refresh_token"] = next;
  }
  return absl::OkStatus();
}

bool IsPast(const LoginJson& login, const char* time) {
  return absl::Now() >= absl::UnixEpoch() + SecondsOf(login, time, absl::ZeroDuration());
}

absl::Status SignInAgain(absl::string_view why) {
  return absl::UnauthenticatedError(absl::StrCat(why, "; run `slipway login`"));
}

absl::StatusOr<LoginJson> ReadLogin(const std::string& path) {
  const absl::StatusOr<std::string> text = ReadFile(path);
  if (absl::IsNotFound(text.status())) return SignInAgain("you are not signed in to this server");
  RETURN_IF_ERROR(text.status());
  LoginJson login = ParseLoginJson(*text);
  const std::string token = TextOf(login, "token");
  if (!token.empty() && std::ranges::all_of(token, absl::ascii_isgraph)) return login;
  return SignInAgain(path + " is damaged");
}

// The caller has the lock.
absl::Status WriteLogin(const std::string& path, const LoginJson& login) {
  return ReplaceFile(path, login.dump(), 0600);
}

// A refresh token may be good only once, so one command uses it at a time.
absl::StatusOr<FileDescriptor> WaitForLoginLock(const std::string& directory) {
  RETURN_IF_ERROR(MakeDirectories(directory));
  const std::string path = directory + "/.lock";
  FileDescriptor lock(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  while (!lock.valid() || flock(lock.get(), LOCK_EX) != 0) {
    if (!lock.valid() || errno != EINTR) return FileError("lock", path);
  }
  return lock;
}

// The caller has the lock.
absl::Status RefreshLogin(const std::string& path, LoginJson& login) {
  if (const std::string failure = TextOf(login, "refresh_failure"); !failure.empty()) {
    return absl::UnauthenticatedError(failure);
  }
  const std::string refresh_token = TextOf(login, "refresh_token");
  if (refresh_token.empty()) {
    return absl::UnauthenticatedError("the provider gave no refresh token");
  }
  ASSIGN_OR_RETURN(const LoginJson answer, PostForm(TextOf(login, "token_endpoint"),
                                                    {{"grant_type", "refresh_token"},
                                                     {"refresh_token", refresh_token},
                                                     {"client_id", TextOf(login, "client_id")}}));
  if (answer.contains("error")) {
    return absl::UnauthenticatedError("the provider says " + RefusalIn(answer));
  }
  absl::Status taken = TakeTokens(answer, login);
  // The refresh token may be spent, and the provider's refusal of it would hide this cause.
  if (!taken.ok()) login["refresh_failure"] = std::string(taken.message());
  RETURN_IF_ERROR(WriteLogin(path, login));
  return taken;
}

// Polls until the user has answered the provider.
absl::StatusOr<LoginJson> AwaitApproval(const v1::SignIn& provider, const LoginJson& device) {
  constexpr absl::Duration kUsualInterval = absl::Seconds(5);
  absl::Duration interval =
      std::max(SecondsOf(device, "interval", kUsualInterval), absl::Seconds(1));
  const absl::Time end = absl::Now() + SecondsOf(device, "expires_in", absl::Minutes(10));
  while (absl::Now() < end) {
    absl::SleepFor(interval);
    absl::StatusOr<LoginJson> answer = PostForm(
        provider.token_endpoint(), {{"grant_type", "urn:ietf:params:oauth:grant-type:device_code"},
                                    {"device_code", TextOf(device, "device_code")},
                                    {"client_id", provider.client_id()}});
    const std::string error = answer.ok() ? TextOf(*answer, "error") : "slow_down";
    if (error.empty()) return answer;
    if (error == "expired_token") break;
    if (error == "slow_down") {
      interval += kUsualInterval;
    } else if (error != "authorization_pending") {
      return absl::PermissionDeniedError("the provider refused: " + RefusalIn(*answer));
    }
  }
  return absl::DeadlineExceededError("the code has expired; run `slipway login` again");
}

}  // namespace

Login::Login(const std::string& data_dir, const std::string& address)
    : directory_(data_dir + "/logins"),
      path_(absl::StrCat(directory_, "/", absl::AsciiStrToLower(address), ".json")) {}

bool Login::Exists() const { return access(path_.c_str(), F_OK) == 0; }

absl::Status Login::SignIn(const v1::SignIn& provider, const Prompt& prompt) const {
  ASSIGN_OR_RETURN(const LoginJson device,
                   PostForm(provider.device_authorization_endpoint(),
                            {{"client_id", provider.client_id()},
                             {"scope", absl::StrJoin(provider.scopes(), " ")}}));
  if (TextOf(device, "device_code").empty()) {
    return absl::FailedPreconditionError(absl::StrCat("the provider gives client \"",
                                                      provider.client_id(),
                                                      "\" no device code: ", RefusalIn(device)));
  }
  const std::string complete = TextOf(device, "verification_uri_complete");
  prompt(complete.empty() ? TextOf(device, "verification_uri") : complete,
         TextOf(device, "user_code"));
  ASSIGN_OR_RETURN(const LoginJson answer, AwaitApproval(provider, device));
  LoginJson login = {{"token_endpoint", provider.token_endpoint()},
                     {"client_id", provider.client_id()},
                     {"token_kind", provider.use_access_token() ? "access_token" : "id_token"}};
  RETURN_IF_ERROR(TakeTokens(answer, login));
  ASSIGN_OR_RETURN(const FileDescriptor lock, WaitForLoginLock(directory_));
  return WriteLogin(path_, login);
}

absl::StatusOr<std::string> Login::Token() const {
  ASSIGN_OR_RETURN(LoginJson login, ReadLogin(path_));
  if (!IsPast(login, "refresh_at")) return TextOf(login, "token");
  ASSIGN_OR_RETURN(const FileDescriptor lock, WaitForLoginLock(directory_));
  ASSIGN_OR_RETURN(login, ReadLogin(path_));
  if (!IsPast(login, "refresh_at")) return TextOf(login, "token");
  absl::Status refreshed = RefreshLogin(path_, login);
  if (refreshed.ok() || !IsPast(login, "expires")) return TextOf(login, "token");
  if (!absl::IsUnauthenticated(refreshed)) return refreshed;
  return SignInAgain(absl::StrCat("your sign-in has ended, as ", refreshed.message()));
}

absl::StatusOr<bool> Login::Forget() const {
  if (!Exists()) return false;
  ASSIGN_OR_RETURN(const FileDescriptor lock, WaitForLoginLock(directory_));
  if (unlink(path_.c_str()) == 0) return true;
  return FileError("remove", path_);
}

}  // namespace slipway::cli
