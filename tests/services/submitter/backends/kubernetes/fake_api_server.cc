#include "tests/services/submitter/backends/kubernetes/fake_api_server.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <stdexcept>

#include "absl/strings/str_cat.h"

namespace slipway::submitter::kubernetes {
namespace {

std::string Header(const std::string& head, const std::string& name) {
  const size_t found = head.find("\r\n" + name + ": ");
  if (found == std::string::npos) return "";
  const size_t start = found + name.size() + 4;
  return head.substr(start, head.find('\r', start) - start);
}

FakeApiServer::Request ReadRequest(int connection) {
  std::string head;
  for (char byte = 0; !head.ends_with("\r\n\r\n") && read(connection, &byte, 1) == 1;) head += byte;
  std::string body(std::stoul("0" + Header(head, "Content-Length")), '\0');
  if (!body.empty()) recv(connection, body.data(), body.size(), MSG_WAITALL);
  return {head.substr(0, head.find(" HTTP/")), Header(head, "Authorization"), body};
}

}  // namespace

FakeApiServer::FakeApiServer(std::vector<Reply> replies,
                             std::function<void(const Request&)> on_request)
    : replies_(std::move(replies)), on_request_(std::move(on_request)) {
  Listen();
}

FakeApiServer::FakeApiServer(std::function<Reply(const Request&)> respond)
    : respond_(std::move(respond)) {
  Listen();
}

void FakeApiServer::Listen() {
  listener_ = FileDescriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener_.get(), generic, size) != 0 || listen(listener_.get(), SOMAXCONN) != 0 ||
      getsockname(listener_.get(), generic, &size) != 0) {
    throw std::runtime_error("cannot listen on loopback");
  }
  url_ = absl::StrCat("http://127.0.0.1:", ntohs(address.sin_port));
  thread_ = std::thread(&FakeApiServer::Serve, this);
}

FakeApiServer::~FakeApiServer() {
  Close();
  thread_.join();
}

void FakeApiServer::Close() { shutdown(listener_.get(), SHUT_RDWR); }

std::vector<FakeApiServer::Request> FakeApiServer::AwaitRequests(size_t count) {
  std::unique_lock lock(mutex_);
  arrived_.wait_for(lock, std::chrono::minutes(1), [&] { return requests_.size() >= count; });
  return requests_;
}

void FakeApiServer::Serve() {
  std::vector<FileDescriptor> held;
  for (size_t served = 0;; ++served) {
    FileDescriptor connection(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!connection.valid()) return;
    const Request request = ReadRequest(connection.get());
    if (on_request_) on_request_(request);
    {
      const std::lock_guard lock(mutex_);
      requests_.push_back(request);
    }
    arrived_.notify_all();
    if (respond_ || served < replies_.size()) {
      const Reply reply = respond_ ? respond_(request) : replies_[served];
      const std::string answer = absl::StrCat("HTTP/1.1 ", reply.code, " \r\nConnection: close\r\n",
                                              reply.headers, "\r\n", reply.body);
      send(connection.get(), answer.data(), answer.size(), MSG_NOSIGNAL);
      if (!reply.hold) continue;
    }
    held.push_back(std::move(connection));
  }
}

}  // namespace slipway::submitter::kubernetes
