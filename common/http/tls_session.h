#pragma once

#include <openssl/ssl.h>

#include <cstddef>
#include <functional>
#include <utility>  // Before Asio, whose awaitable.hpp lacks it in Boost 1.74.

#include "boost/asio/buffer.hpp"
#include "boost/asio/io_context.hpp"
#include "boost/asio/posix/basic_stream_descriptor.hpp"
#include "common/base/owned.h"

namespace slipway::http {

using Socket = boost::asio::posix::basic_stream_descriptor<boost::asio::io_context::executor_type>;

// The server's side of TLS on a non-blocking socket. The first transfer makes the handshake. Unlike
// Asio's own TLS stream, it holds no buffers while idle, as most watches are.
class TlsSession {
 public:
  // Called later, on the loop. It must keep the session and the socket alive.
  using Done = std::function<void(bool ok, size_t size)>;

  TlsSession(SSL_CTX& context, Socket& socket);

  // One of each may be under way.
  void ReadSome(boost::asio::mutable_buffer buffer, Done done);
  void WriteSome(boost::asio::const_buffer buffer, Done done);

  // Tells the client that nothing more will come, if the socket has room for that.
  void SayGoodbye();

 private:
  void Attempt(std::function<int(size_t*)> step, Done done);

  const Owned<SSL, SSL_free> ssl_;
  Socket& socket_;
};

}  // namespace slipway::http
