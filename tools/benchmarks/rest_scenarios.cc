// The REST gateway against gRPC.

#include <arpa/inet.h>
#include <sys/socket.h>

#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "common/net/listen_address.h"
#include "tools/benchmarks/measuring.h"
#include "tools/benchmarks/scratch_server.h"

namespace slipway::bench {
namespace {

// A kept-alive connection that costs little, as a load generator's does: the client shares the
// server's cores.
class HttpConnection {
 public:
  absl::StatusOr<std::string> Get(const ScratchServer& server, const std::string& path) {
    const std::string& address = server.endpoints().addresses.at("http");
    if (!socket_.valid()) RETURN_IF_ERROR(Connect(address));
    const std::string request =
        absl::StrCat("GET ", path, " HTTP/1.1\r\nHost: ", address, "\r\nAuthorization: Bearer ",
                     server.token(), "\r\n\r\n");
    if (send(socket_.get(), request.data(), request.size(), MSG_NOSIGNAL) < 0) {
      return FileError("write to", address);
    }
    std::string response;
    // The gateway ends a JSON body, which is one line, with a line feed.
    while (!absl::EndsWith(response, "}\n")) {
      std::array<char, 16 << 10> buffer;
      const ssize_t size = recv(socket_.get(), buffer.data(), buffer.size(), 0);
      if (size <= 0) return absl::UnavailableError("the gateway closed the connection");
      response.append(buffer.data(), size);
    }
    if (!absl::StartsWith(response, "HTTP/1.1 200 ")) return absl::UnknownError(response);
    return response;
  }

 private:
  absl::Status Connect(const std::string& address) {
    ASSIGN_OR_RETURN(const ListenAddress parsed, ListenAddress::Parse(address));
    const sockaddr_in peer{AF_INET, htons(parsed.port), {inet_addr(parsed.host.c_str())}};
    socket_ = FileDescriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (connect(socket_.get(), reinterpret_cast<const sockaddr*>(&peer), sizeof peer) != 0) {
      return FileError("connect to", address);
    }
    return absl::OkStatus();
  }

  FileDescriptor socket_;
};

}  // namespace

Figures MeasureRestGetRate(const Setup& setup) {
  ASSIGN_OR_RETURN(const auto server, ScratchServer::Start(setup));
  std::vector<std::string> ids(setup.Samples(100));
  for (std::string& id : ids) {
    ASSIGN_OR_RETURN(id, RunTrue(server->client()));
  }
  const auto by_grpc = [&](int number) { return Get(*server, ids[number % ids.size()]); };
  const auto by_rest = [&](int number) -> absl::Status {
    thread_local HttpConnection connection;
    const std::string& id = ids[number % ids.size()];
    ASSIGN_OR_RETURN(const std::string response, connection.Get(*server, "/v1/experiments/" + id));
    return absl::StrContains(response, id) ? absl::OkStatus() : absl::UnknownError(response);
  };
  // In turns, so that a change in the machine's load falls on both.
  std::vector<double> grpc_rates(5);
  std::vector<double> rest_rates(grpc_rates.size());
  for (size_t round = 0; round < grpc_rates.size(); ++round) {
    ASSIGN_OR_RETURN(grpc_rates[round], Rate(setup.Samples(10'000), by_grpc));
    ASSIGN_OR_RETURN(rest_rates[round], Rate(setup.Samples(10'000), by_rest));
  }
  const double grpc_rate = Percentile(grpc_rates, 0.5);
  const double rest_rate = Percentile(rest_rates, 0.5);
  return {{{"rest.grpc", absl::StrCat("gRPC gets, ", kClients, " clients"), grpc_rate, "/s"},
           {"rest.rate", absl::StrCat("REST gets, ", kClients, " clients"), rest_rate, "/s"},
           {"rest.ratio", "gRPC's rate over REST's", grpc_rate / rest_rate, "times", 2}}};
}

}  // namespace slipway::bench
