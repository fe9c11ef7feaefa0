// The first line of the input is a path template, and the rest is what a client sends.

#include <cstdint>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/text.h"
#include "common/http/request_parser.h"
#include "gateway/http/router.h"
#include "gateway/http/types.h"
#include "gateway/http/url.h"
#include "gateway/json/members.h"
#include "tests/fuzz/require.h"

namespace slipway::gateway {
namespace {

std::string PercentEncode(absl::string_view text) {
  std::string encoded;
  for (const unsigned char byte : text)
    absl::StrAppend(&encoded, "%", absl::Hex(byte, absl::kZeroPad2));
  return encoded;
}

void CheckRouting(absl::string_view path_template, absl::string_view path) {
  Router router;
  for (const char* fixed : {"/v1/experiments", "/v1/experiments/{id}", "/v1/experiments/{id}/logs",
                            "/v1/experiments/{id}:cancel", "/v1/{name=files/**}:read"}) {
    Require(router.Add("GET", fixed, nullptr).ok(), "the fixed templates are valid");
  }
  // Any text, once escaped, is one variable and nothing more.
  if (!path.empty() && IsUtf8(path)) {
    const auto match = router.Find("GET", "/v1/experiments/" + PercentEncode(path) + ":cancel");
    Require(match.ok() && match->variables == Fields{{"id", std::string(path)}},
            "an escaped id arrives as it was");
  }

  router.Add("GET", path_template, nullptr).IgnoreError();
  const absl::StatusOr<Router::Match> match = router.Find("GET", path);
  if (!match.ok()) return Require(IsUtf8(match.status().message()), "a refusal is UTF-8");
  Require(match->handler != nullptr, "a path that matches has its handler");
  Require(router.Find("PUT", path).value().methods.size() == 1, "another method is told of it");
  for (const auto& [name, value] : match->variables) Require(IsUtf8(value), "a variable is UTF-8");
}

void CheckRequest(absl::string_view path_template, absl::string_view bytes) {
  constexpr size_t kMaxBodyBytes = 1000;
  http::RequestParser parser(kMaxBodyBytes);
  std::string input(bytes);
  if (parser.Consume(input).has_value() || !parser.complete()) return;
  const Request& request = parser.request();
  Require(request.body.size() <= kMaxBodyBytes, "a body is within the limit");
  CheckRouting(path_template, request.path);
  for (const auto& [key, value] : ParseQuery(request.query).value_or(Fields())) {
    Require(IsUtf8(key) && IsUtf8(value), "a query parameter is UTF-8");
  }
}

}  // namespace
}  // namespace slipway::gateway

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::pair<absl::string_view, absl::string_view> parts = absl::StrSplit(
      absl::string_view(reinterpret_cast<const char*>(data), size), absl::MaxSplits('\n', 1));
  slipway::gateway::CheckRouting(parts.first, parts.second);
  slipway::gateway::CheckRequest(parts.first, parts.second);
  if (const auto members = slipway::gateway::SplitJsonObject(parts.second); members.ok()) {
    for (const auto& member : *members)
      slipway::Require(!member.value.empty(), "a member has a value");
  }
  return 0;
}
