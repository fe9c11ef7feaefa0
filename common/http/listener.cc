#include "common/http/listener.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

namespace slipway::http {
namespace {

void SetOption(int socket, int level, int name, int value) {
  setsockopt(socket, level, name, &value, sizeof value);
}

}  // namespace

int Accept(int listener) {
  const int client = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
  if (client < 0) return client;
  SetOption(client, IPPROTO_TCP, TCP_NODELAY, 1);
  // A slow reader then shows its progress in small steps, and costs the kernel little.
  SetOption(client, IPPROTO_TCP, TCP_NOTSENT_LOWAT, 128 << 10);
  // Ends a quiet stream whose client has vanished.
  SetOption(client, SOL_SOCKET, SO_KEEPALIVE, 1);
  SetOption(client, IPPROTO_TCP, TCP_KEEPIDLE, 60);
  SetOption(client, IPPROTO_TCP, TCP_KEEPINTVL, 10);
  return client;
}

}  // namespace slipway::http
