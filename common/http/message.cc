#include "common/http/message.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/base/retry_hint.h"
#include "common/base/text.h"

namespace slipway::http {

absl::string_view ValueOf(const Fields& fields, absl::string_view name) {
  for (const auto& [key, value] : fields) {
    if (key == name) return value;
  }
  return "";
}

BodyFormat Request::format() const {
  const absl::string_view header = Header("content-type");
  const std::string type =
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(header.substr(0, header.find(';'))));
  if (header.empty()) return BodyFormat::kUndeclared;
  if (type == "application/json") return BodyFormat::kJson;
  for (const char* yaml : {"application/yaml", "application/x-yaml", "text/yaml", "text/x-yaml"}) {
    if (type == yaml) return BodyFormat::kYaml;
  }
  return BodyFormat::kOther;
}

absl::StatusOr<absl::string_view> Request::Text() const {
  if (IsUtf8(body)) return absl::string_view(body);
  return absl::InvalidArgumentError(
      "the body is not UTF-8; if it is a file in UTF-16 or Latin-1, save it as UTF-8");
}

Response MakeResponse(int status, absl::string_view content_type, std::string body) {
  Fields headers = {{"Content-Type", std::string(content_type)}, {"Cache-Control", "no-store"}};
  if (status == 401) headers.emplace_back("WWW-Authenticate", "Bearer");
  if (status == 429) headers.emplace_back("Retry-After", absl::StrCat(kRetryAfterSeconds));
  return {status, std::move(headers), std::move(body)};
}

int HttpStatusOf(absl::StatusCode code) {
  using enum absl::StatusCode;
  switch (code) {
    case kOk:
      return 200;
    case kInvalidArgument:
    case kFailedPrecondition:
    case kOutOfRange:
      return 400;
    case kUnauthenticated:
      return 401;
    case kPermissionDenied:
      return 403;
    case kNotFound:
      return 404;
    case kAlreadyExists:
    case kAborted:
      return 409;
    case kResourceExhausted:
      return 429;
    case kCancelled:
      return 499;
    case kUnimplemented:
      return 501;
    case kUnavailable:
      return 503;
    case kDeadlineExceeded:
      return 504;
    default:
      return 500;
  }
}

absl::string_view ReasonPhrase(int status) {
  static constexpr std::pair<int, absl::string_view> kPhrases[] = {
      {200, "OK"},
      {400, "Bad Request"},
      {401, "Unauthorized"},
      {403, "Forbidden"},
      {404, "Not Found"},
      {405, "Method Not Allowed"},
      {408, "Request Timeout"},
      {409, "Conflict"},
      {413, "Request Entity Too Large"},
      {415, "Unsupported Media Type"},
      {429, "Too Many Requests"},
      {431, "Request Header Fields Too Large"},
      {499, "Client Closed Request"},
      {500, "Internal Server Error"},
      {501, "Not Implemented"},
      {503, "Service Unavailable"},
      {504, "Gateway Timeout"},
  };
  for (const auto& [code, phrase] : kPhrases) {
    if (code == status) return phrase;
  }
  return "";
}

}  // namespace slipway::http
