#include "gateway/rpc/call_headers.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/request_id.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/base/trace_context.h"

namespace slipway::gateway {
namespace {

// Within what the services take with gRPC's own headers. It counts 32 bytes more for each entry.
constexpr size_t kMaxMetadataBytes = 40 << 10;
constexpr size_t kBytesPerEntry = 32;

absl::Status BadHeader(absl::string_view name, absl::string_view problem) {
  return absl::InvalidArgumentError(absl::StrCat("header ", Abridge(name, 100), ": ", problem));
}

absl::StatusOr<absl::Duration> ParseTimeout(absl::string_view text) {
  static constexpr std::pair<char, absl::Duration> kUnits[] = {
      {'H', absl::Hours(1)},        {'M', absl::Minutes(1)},      {'S', absl::Seconds(1)},
      {'m', absl::Milliseconds(1)}, {'u', absl::Microseconds(1)}, {'n', absl::Nanoseconds(1)}};
  uint32_t count = 0;
  if (text.size() <= 9 && absl::SimpleAtoi(text.substr(0, text.size() - 1), &count)) {
    for (const auto& [letter, unit] : kUnits) {
      // Much more would overflow the clock's nanoseconds.
      if (letter == text.back()) return std::min(count * unit, absl::Hours(24 * 365));
    }
  }
  return BadHeader("grpc-timeout",
                   "write up to 8 digits and a unit of H, M, S, m, u or n, as in 5S");
}

bool IsCallersKey(absl::string_view key) {
  const auto is_legal = [](char character) {
    return absl::ascii_isalnum(character) || absl::StrContains("-_.", character);
  };
  return !key.empty() && std::ranges::all_of(key, is_legal) && !absl::StartsWith(key, "grpc-") &&
         key != kRequestIdHeader && key != "te" && key != "host" && key != "content-type" &&
         key != "user-agent" && !absl::StartsWith(key, "lb-") &&
         !absl::StartsWith(key, "endpoint-load-");
}

}  // namespace

absl::StatusOr<CallOptions> CallOptionsOf(const Request& request, const CallPolicy& policy) {
  CallOptions options;
  size_t size = 0;
  for (const auto& [name, value] : request.headers) {
    if (name == "grpc-timeout") {
      ASSIGN_OR_RETURN(options.timeout, ParseTimeout(value));
    }
    absl::string_view key = name;
    if (key != "authorization" && !absl::ConsumePrefix(&key, "grpc-metadata-")) continue;
    if (!IsCallersKey(key)) return BadHeader(name, "gRPC reserves or forbids this metadata key");
    std::string bytes = value;
    if (absl::EndsWith(key, "-bin")) {
      if (!absl::Base64Unescape(value, &bytes)) return BadHeader(name, "the value must be base64");
    } else if (!std::ranges::all_of(value, absl::ascii_isprint)) {
      return BadHeader(name, "the value must be printable ASCII");
    }
    size += key.size() + value.size() + kBytesPerEntry;
    if (size > kMaxMetadataBytes) {
      return BadHeader(
          name, absl::StrCat("the metadata passes the limit of ", kMaxMetadataBytes, " bytes"));
    }
    options.metadata.emplace_back(key, std::move(bytes));
  }
  if (ValueOf(options.metadata, "authorization").empty()) RETURN_IF_ERROR(policy.anonymous);
  if (!request.id.empty()) options.metadata.emplace_back(kRequestIdHeader, request.id);
  const TraceContext trace = TraceContext::From(ValueOf(request.headers, kTraceparentHeader),
                                                ValueOf(request.headers, kTracestateHeader));
  if (!trace.parent.empty()) options.metadata.emplace_back(kTraceparentHeader, trace.parent);
  if (!trace.state.empty()) options.metadata.emplace_back(kTracestateHeader, trace.state);
  return options;
}

void AddMetadataHeaders(const Fields& metadata, Response& response) {
  for (const auto& [key, value] : metadata) {
    if (key == kRequestIdHeader) continue;  // Every response has it already.
    response.headers.emplace_back(absl::StrCat("Grpc-Metadata-", key),
                                  absl::EndsWith(key, "-bin") ? absl::Base64Escape(value) : value);
  }
}

}  // namespace slipway::gateway
