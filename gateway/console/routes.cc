#include "gateway/console/routes.h"

#include <string>

#include "common/base/status_macros.h"
#include "gateway/console/assets.h"

namespace slipway::gateway::console {
namespace {

// The page holds a token that runs commands. So it runs only its own script, talks only to its own
// server, cannot be framed, and cannot turn a string into markup.
constexpr char kContentSecurityPolicy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

Response ResponseOf(const Asset& asset) {
  Response response = MakeResponse(200, asset.content_type, std::string(asset.body));
  response.headers.emplace_back("Content-Security-Policy", kContentSecurityPolicy);
  response.headers.emplace_back("Cross-Origin-Opener-Policy", "same-origin");
  response.headers.emplace_back("Referrer-Policy", "same-origin");
  return response;
}

}  // namespace

absl::Status AddRoutes(Router& router) {
  for (const Asset& asset : Assets()) {
    RETURN_IF_ERROR(router.Add("GET", asset.path, [asset](const auto& exchange, const Fields&) {
      exchange->Respond(ResponseOf(asset));
      return absl::OkStatus();
    }));
  }
  return absl::OkStatus();
}

}  // namespace slipway::gateway::console
