#include "common/net/listen.h"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"

namespace slipway {
namespace {

absl::Status CannotListen(const ListenAddress& address, absl::string_view cause) {
  return absl::UnavailableError(absl::StrCat("cannot listen on ", address.ToString(), ": ", cause));
}

}  // namespace

absl::StatusOr<FileDescriptor> Listen(ListenAddress& address) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const std::string port = absl::StrCat(address.port);
  if (const int error = getaddrinfo(address.host.c_str(), port.c_str(), &hints, &found)) {
    return CannotListen(address, gai_strerror(error));
  }
  const absl::Cleanup free_found = [found] { freeaddrinfo(found); };

  FileDescriptor listener(socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!listener.valid()) return CannotListen(address, std::strerror(errno));
  const int on = 1;
  setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  // Large enough for either family, and both keep the port at the same place.
  sockaddr_in6 bound{};
  socklen_t size = sizeof bound;
  if (bind(listener.get(), found->ai_addr, found->ai_addrlen) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0 ||
      getsockname(listener.get(), reinterpret_cast<sockaddr*>(&bound), &size) != 0) {
    return CannotListen(address, std::strerror(errno));
  }
  address.port = ntohs(bound.sin6_port);
  return listener;
}

}  // namespace slipway
