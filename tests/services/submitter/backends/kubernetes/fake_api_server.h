#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "common/base/file_descriptor.h"

namespace slipway::submitter::kubernetes {

// Answers plain HTTP on a free loopback port, one request to a connection, from a script.
class FakeApiServer {
 public:
  struct Request {
    // "GET /path?query".
    std::string line;
    std::string authorization;
    std::string body;
  };
  struct Reply {
    int code = 200;
    std::string body;
    // Each ends in CRLF.
    std::string headers;
    // Leave the connection open after the body, as a watch does.
    bool hold = false;
  };

  // Past the end of `replies`, requests are held unanswered. `on_request` runs before each answer.
  explicit FakeApiServer(std::vector<Reply> replies,
                         std::function<void(const Request&)> on_request = nullptr);
  // Answers every request with what `respond` returns, on the server's thread.
  explicit FakeApiServer(std::function<Reply(const Request&)> respond);
  ~FakeApiServer();

  std::string url() const { return url_; }

  // Refuses connections from now on.
  void Close();

  // All requests so far, once there are at least `count`, or after a minute.
  std::vector<Request> AwaitRequests(size_t count);

 private:
  void Listen();
  void Serve();

  const std::vector<Reply> replies_;
  const std::function<void(const Request&)> on_request_;
  const std::function<Reply(const Request&)> respond_;
  FileDescriptor listener_;
  std::string url_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::vector<Request> requests_;  // Guarded by mutex_.
  std::thread thread_;
};

}  // namespace slipway::submitter::kubernetes
