#pragma once

#include "absl/status/statusor.h"
#include "common/base/file_descriptor.h"
#include "common/host/listen_address.h"

// Asio's own sockets are not made close-on-exec, and slipwayd's jobs must not inherit them.
namespace slipway::gateway {

// A non-blocking listening socket. Sets the port of `address` to the one that it got.
absl::StatusOr<FileDescriptor> Listen(ListenAddress& address);

// The descriptor of the next client, or -1 with errno set.
int Accept(int listener);

}  // namespace slipway::gateway
