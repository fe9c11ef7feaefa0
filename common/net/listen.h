#pragma once

#include "absl/status/statusor.h"
#include "common/base/file_descriptor.h"
#include "common/net/listen_address.h"

namespace slipway {

// A non-blocking listening socket. Sets the port of `address` to the one that it got.
absl::StatusOr<FileDescriptor> Listen(ListenAddress& address);

}  // namespace slipway
