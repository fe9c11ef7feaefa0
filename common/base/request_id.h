#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace slipway {

// The header, in HTTP and gRPC alike, that names a request in every service's log.
inline constexpr char kRequestIdHeader[] = "x-request-id";

// `given`, if it is one word of at most 128 printable ASCII characters. Otherwise a new id.
std::string RequestIdFrom(absl::string_view given);

}  // namespace slipway
