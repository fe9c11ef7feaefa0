#include "common/http/request_parser.h"

#include <algorithm>
#include <boost/beast/http/basic_parser.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/request_id.h"

namespace slipway::http {
namespace {

namespace beast_http = boost::beast::http;
using boost::beast::error_code;
using Text = boost::beast::string_view;

Refusal Malformed(absl::string_view problem) {
  return {400, absl::InvalidArgumentError(absl::StrCat("malformed HTTP request: ", problem))};
}

Refusal HeadTooLarge() {
  return {431, absl::ResourceExhaustedError(absl::StrCat(
                   "the request line and headers pass the limit of ", kMaxHeadBytes, " bytes"))};
}

// What Beast lets through, but two readers of the request could take differently.
std::optional<Refusal> CheckHead(const Request& request) {
  if (!absl::StartsWith(request.path, "/")) return Malformed("the path must begin with \"/\"");
  for (const char* name :
       {"host", "origin", "authorization", "content-type", "transfer-encoding"}) {
    const auto is_named = [name](const auto& header) { return header.first == name; };
    if (std::ranges::count_if(request.headers, is_named) > 1) {
      return Malformed(absl::StrCat("it has two \"", name, "\" headers"));
    }
  }
  const absl::string_view coding = request.Header("transfer-encoding");
  if (!coding.empty() && !absl::EqualsIgnoreCase(coding, "chunked")) {
    return Malformed("the only Transfer-Encoding is \"chunked\"");
  }
  return std::nullopt;
}

}  // namespace

// Beast's own request_parser would allocate all that Content-Length promises, before any arrives.
class RequestParser::Parser : public beast_http::basic_parser<true> {
 public:
  size_t max_body_bytes = 0;
  size_t head_bytes = 0;
  Request request;
  bool head_only = false;
  bool is_http_1_1 = true;

 private:
  void on_request_impl(beast_http::verb verb, Text method, Text target, int version,
                       error_code&) override {
    head_only = verb == beast_http::verb::head;
    is_http_1_1 = version >= 11;
    request.method = head_only ? "GET" : std::string(method);
    const size_t mark = target.find('?');
    request.path = std::string(target.substr(0, mark));
    if (mark != Text::npos) request.query = std::string(target.substr(mark + 1));
  }

  void on_field_impl(beast_http::field, Text name, Text value, error_code&) override {
    if (is_header_done()) return;  // A trailer must not pass for a header.
    request.headers.emplace_back(absl::AsciiStrToLower({name.data(), name.size()}),
                                 std::string(value));
  }

  size_t on_body_impl(Text bytes, error_code&) override {
    request.body.append(bytes.data(), bytes.size());
    return bytes.size();
  }

  size_t on_chunk_body_impl(uint64_t, Text bytes, error_code& error) override {
    return on_body_impl(bytes, error);
  }

  void on_response_impl(int, Text, int, error_code&) override {}
  void on_header_impl(error_code&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, error_code&) override {}
  void on_chunk_header_impl(uint64_t, Text, error_code&) override {}
  void on_finish_impl(error_code&) override {}
};

RequestParser::RequestParser(size_t max_body_bytes) : parser_(std::make_unique<Parser>()) {
  parser_->max_body_bytes = max_body_bytes;
  parser_->body_limit(max_body_bytes);
  parser_->header_limit(kMaxHeadBytes);
}

RequestParser::RequestParser(RequestParser&&) noexcept = default;
RequestParser& RequestParser::operator=(RequestParser&&) noexcept = default;
RequestParser::~RequestParser() = default;

std::optional<Refusal> RequestParser::Consume(std::string& input) {
  while (!input.empty() && !complete()) {
    const bool in_head = !head_complete();
    error_code error;
    const size_t used = parser_->put(boost::asio::buffer(input), error);
    input.erase(0, used);
    // Beast's limit counts only what it has yet to consume, and not the trailers of a chunked body.
    if (in_head) parser_->head_bytes += used;
    if (error == beast_http::error::header_limit || parser_->head_bytes > kMaxHeadBytes) {
      return HeadTooLarge();
    }
    if (error == beast_http::error::need_more) {
      return input.size() > kMaxHeadBytes ? std::optional(HeadTooLarge()) : std::nullopt;
    }
    if (error == beast_http::error::body_limit) {
      return Refusal{413, absl::ResourceExhaustedError(
                              absl::StrCat("the body passes the limit of ", parser_->max_body_bytes,
                                           " bytes (--http-max-body-bytes)"))};
    }
    if (error) return Malformed(error.message());
    if (in_head && head_complete()) {
      parser_->request.id = RequestIdFrom(request().Header(kRequestIdHeader));
      if (std::optional<Refusal> refusal = CheckHead(request())) return refusal;
    }
  }
  return std::nullopt;
}

bool RequestParser::head_complete() const { return parser_->is_header_done(); }
bool RequestParser::complete() const { return parser_->is_done(); }
const Request& RequestParser::request() const { return parser_->request; }
bool RequestParser::keep_alive() const { return parser_->keep_alive(); }
bool RequestParser::head_only() const { return parser_->head_only; }
bool RequestParser::is_http_1_1() const { return parser_->is_http_1_1; }

}  // namespace slipway::http
