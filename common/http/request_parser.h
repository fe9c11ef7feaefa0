#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "common/http/message.h"

namespace slipway::http {

inline constexpr size_t kMaxHeadBytes = 48 << 10;

// Reads one HTTP/1 request from bytes as they arrive.
class RequestParser {
 public:
  explicit RequestParser(size_t max_body_bytes);
  RequestParser(RequestParser&&) noexcept;
  RequestParser& operator=(RequestParser&&) noexcept;
  ~RequestParser();

  // Removes what it can use from the front of `input`, and nothing of the next request. After a
  // refusal the connection is out of step, and must end.
  std::optional<Refusal> Consume(std::string& input);

  bool head_complete() const;
  bool complete() const;

  // As much as has arrived.
  const Request& request() const;

  // These hold once the head is complete.
  bool keep_alive() const;
  bool head_only() const;
  bool is_http_1_1() const;

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace slipway::http
