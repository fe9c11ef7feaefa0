#pragma once

#include "common/net/listen.h"

// Asio's own sockets are not made close-on-exec, and slipwayd's jobs must not inherit them.
namespace slipway::http {

// The descriptor of the next client, or -1 with errno set.
int Accept(int listener);

}  // namespace slipway::http
