#include "gateway/console/routes.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/http/origin.h"
#include "gateway/console/assets.h"
#include "gateway/rpc/calls.h"
#include "slipway/v1/identity_service.pb.h"

namespace slipway::gateway::console {
namespace {

// The page holds a token that runs commands. So it runs only its own script, talks only to its own
// server and the provider of that token, cannot be framed, and cannot turn a string into markup.
std::string ContentSecurityPolicy(const std::string& token_endpoint) {
  const std::optional<http::Origin> provider = http::Origin::Of(token_endpoint);
  return absl::StrCat(
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'",
      provider ? " " + provider->ToString() : "",
      "; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
      "require-trusted-types-for 'script'; trusted-types 'none'");
}

Response ResponseOf(const Asset& asset, const std::string& token_endpoint = "") {
  Response response = MakeResponse(200, asset.content_type, std::string(asset.body));
  response.headers.emplace_back("Content-Security-Policy", ContentSecurityPolicy(token_endpoint));
  response.headers.emplace_back("Cross-Origin-Opener-Policy", "same-origin");
  response.headers.emplace_back("Referrer-Policy", "same-origin");
  return response;
}

// The page is served even if the service is away, and can then say so.
void ServePage(const Asset& page, const std::shared_ptr<Exchange>& exchange, Services& services) {
  const auto& method = *v1::SignIn::descriptor()->file()->service(0)->FindMethodByName("GetSignIn");
  CallFor(*exchange, services,
          MakeCall(method, v1::GetSignInRequest(), {.timeout = absl::Seconds(2)}),
          [page, exchange](const Reply& reply) {
            v1::SignIn sign_in;
            Unpack(reply, sign_in).IgnoreError();
            exchange->Respond(ResponseOf(page, sign_in.token_endpoint()));
          });
}

}  // namespace

absl::Status AddRoutes(Router& router, Services& services) {
  for (const Asset& asset : Assets()) {
    const auto serve = [asset, &services](const auto& exchange, const Fields&) {
      if (absl::string_view(asset.path) == "/") {
        ServePage(asset, exchange, services);
      } else {
        exchange->Respond(ResponseOf(asset));
      }
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(router.Add("GET", asset.path, serve));
  }
  return absl::OkStatus();
}

}  // namespace slipway::gateway::console
