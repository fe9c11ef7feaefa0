#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace slipway::http {

// Headers, query parameters or gRPC metadata, in their order. A name may repeat.
using Fields = std::vector<std::pair<std::string, std::string>>;

// The first value of `name`, or an empty one.
absl::string_view ValueOf(const Fields& fields, absl::string_view name);

enum class BodyFormat { kJson, kYaml, kUndeclared, kOther };

struct Request {
  // HEAD arrives as GET: the server leaves out the body of the response.
  std::string method;
  // Both as sent, still percent-encoded.
  std::string path;
  std::string query;
  // Names are in lower case.
  Fields headers;
  std::string body;
  // X-Request-Id, or one made up. Empty until the head is complete.
  std::string id;

  absl::string_view Header(absl::string_view name) const { return ValueOf(headers, name); }

  // What Content-Type declares.
  BodyFormat format() const;

  // The body, unless it is not UTF-8 and so cannot travel in a protobuf string.
  absl::StatusOr<absl::string_view> Text() const;
};

struct Response {
  int status = 200;
  // Less those that frame the message, which the server adds.
  Fields headers;
  std::string body;
};

// A response that no cache may keep.
Response MakeResponse(int status, absl::string_view content_type, std::string body = "");

// Why a request is turned away, where HTTP has a more exact status than gRPC's code maps to.
struct Refusal {
  int http_status;
  absl::Status status;
};

// As google.rpc.Code documents it.
int HttpStatusOf(absl::StatusCode code);

// "Not Found" for 404.
absl::string_view ReasonPhrase(int status);

}  // namespace slipway::http
