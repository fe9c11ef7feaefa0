#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace slipway {

// "127.0.0.1:8080", "localhost:0" or "[::]:8080".
struct ListenAddress {
  static absl::StatusOr<ListenAddress> Parse(absl::string_view text);

  bool IsLoopback() const;
  std::string ToString() const;

  // With no brackets.
  std::string host;
  int port = 0;
};

}  // namespace slipway
