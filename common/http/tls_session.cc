#include "common/http/tls_session.h"

#include <openssl/err.h>

#include "boost/asio/post.hpp"

namespace slipway::http {

TlsSession::TlsSession(SSL_CTX& context, Socket& socket)
    : ssl_(SSL_new(&context)), socket_(socket) {
  SSL_set_fd(ssl_.get(), socket_.native_handle());
  SSL_set_accept_state(ssl_.get());
}

void TlsSession::ReadSome(boost::asio::mutable_buffer buffer, Done done) {
  const auto step = [this, buffer](size_t* size) {
    return SSL_read_ex(ssl_.get(), buffer.data(), buffer.size(), size);
  };
  Attempt(step, std::move(done));
}

void TlsSession::WriteSome(boost::asio::const_buffer buffer, Done done) {
  const auto step = [this, buffer](size_t* size) {
    return buffer.size() == 0 ? 1 : SSL_write_ex(ssl_.get(), buffer.data(), buffer.size(), size);
  };
  Attempt(step, std::move(done));
}

void TlsSession::SayGoodbye() { SSL_shutdown(ssl_.get()); }

void TlsSession::Attempt(std::function<int(size_t*)> step, Done done) {
  size_t size = 0;
  int outcome = SSL_ERROR_SYSCALL;
  // The number of a closed socket may be another's by now.
  if (socket_.is_open()) {
    ERR_clear_error();
    outcome = SSL_get_error(ssl_.get(), step(&size));
  }
  if (outcome != SSL_ERROR_WANT_READ && outcome != SSL_ERROR_WANT_WRITE) {
    boost::asio::post(socket_.get_executor(), [done = std::move(done), outcome, size] {
      done(outcome == SSL_ERROR_NONE, size);
    });
    return;
  }
  socket_.async_wait(outcome == SSL_ERROR_WANT_READ ? Socket::wait_read : Socket::wait_write,
                     [this, step = std::move(step),
                      done = std::move(done)](const boost::system::error_code& error) mutable {
                       if (error) return done(false, 0);
                       Attempt(std::move(step), std::move(done));
                     });
}

}  // namespace slipway::http
