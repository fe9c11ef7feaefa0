#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/http/request_parser.h"
#include "gateway/http/browser_guard.h"
#include "gateway/http/router.h"
#include "gateway/http/types.h"
#include "gateway/http/url.h"

namespace slipway::gateway {
namespace {

using testing::ElementsAre;
using testing::Pair;

// The template that gets a request and its variables, else the methods allowed, else the error.
std::string Route(const std::vector<std::pair<std::string, std::string>>& routes,
                  const std::string& method, const std::string& path) {
  Router router;
  for (const auto& route : routes) {
    const auto name = [&route](const auto&, const auto&) {
      return absl::UnknownError(route.second);
    };
    EXPECT_TRUE(router.Add(route.first, route.second, name).ok());
  }
  const absl::StatusOr<Router::Match> match = router.Find(method, path);
  if (!match.ok()) return absl::StatusCodeToString(match.status().code());
  if (match->handler == nullptr) return absl::StrJoin(match->methods, ",");
  return absl::StrCat((*match->handler)(nullptr, {}).message(), " ",
                      absl::StrJoin(match->variables, " ", absl::PairFormatter("=")));
}

TEST(Router, ALiteralWinsOverAVariableInEitherOrder) {
  EXPECT_EQ(Route({{"GET", "/a/{id}"}, {"GET", "/a/logs"}}, "GET", "/a/logs"), "/a/logs ");
  EXPECT_EQ(Route({{"GET", "/a/logs"}, {"GET", "/a/{id}"}}, "GET", "/a/logs"), "/a/logs ");
  EXPECT_EQ(Route({{"GET", "/**"}, {"GET", "/a/{id}"}}, "GET", "/a/x"), "/a/{id} id=x");
}

TEST(Router, AVerbIsNotPartOfAVariable) {
  const std::vector<std::pair<std::string, std::string>> routes = {{"GET", "/a/{id}"},
                                                                   {"POST", "/a/{id}:cancel"}};
  EXPECT_EQ(Route(routes, "POST", "/a/x:y:cancel"), "/a/{id}:cancel id=x:y");
  EXPECT_EQ(Route(routes, "GET", "/a/x:cancel"), "POST");
  EXPECT_EQ(Route(routes, "GET", "/a/x:other"), "/a/{id} id=x:other");
}

TEST(Router, AnEscapedSlashOrColonIsOnlyText) {
  const std::vector<std::pair<std::string, std::string>> routes = {
      {"GET", "/a/{id}"}, {"GET", "/a/{id}/logs"}, {"GET", "/a/{id}:cancel"}};
  EXPECT_EQ(Route(routes, "GET", "/a/x%2Flogs"), "/a/{id} id=x/logs");
  EXPECT_EQ(Route(routes, "GET", "/a/x%3Acancel"), "/a/{id} id=x:cancel");
  EXPECT_EQ(Route(routes, "GET", "/a/%2541+"), "/a/{id} id=%41+");
}

TEST(Router, RefusesWhatItCannotMatchOrDecode) {
  for (const char* path : {"/a", "/a/", "/a/x/y", "//a/x", "/"}) {
    EXPECT_EQ(Route({{"GET", "/a/{id}"}}, "GET", path), "NOT_FOUND") << path;
  }
  for (const char* path : {"/a/%", "/a/%4", "/a/%zz", "/a/%ff"}) {
    EXPECT_EQ(Route({{"GET", "/a/{id}"}}, "GET", path), "INVALID_ARGUMENT") << path;
  }
}

TEST(PathTemplate, RefusesWhatTheGrammarLacks) {
  for (const char* text :
       {"", "a", "/a/", "/{", "/{}", "/{a}b", "/{a={b}}", "/**/a", "/a:", "/a*"}) {
    EXPECT_FALSE(PathTemplate::Parse(text).ok()) << text;
  }
}

TEST(Query, IsDecodedOnceAndKeepsItsOrder) {
  EXPECT_THAT(*ParseQuery("b=x+y%2B%26&&a=1=2&b&c=%2541"),
              ElementsAre(Pair("b", "x y+&"), Pair("a", "1=2"), Pair("b", ""), Pair("c", "%41")));
  EXPECT_FALSE(ParseQuery("tag=100%").ok());
}

// The status of the refusal, 200 for a whole request, or 0 if more is awaited.
int Feed(const std::string& bytes, size_t step) {
  http::RequestParser parser(/*max_body_bytes=*/10);
  std::string input;
  for (size_t at = 0; at < bytes.size() && !parser.complete(); at += step) {
    input += bytes.substr(at, step);
    if (const std::optional<Refusal> refusal = parser.Consume(input)) return refusal->http_status;
  }
  return parser.complete() ? 200 : 0;
}

TEST(RequestParser, JudgesARequestAlikeHoweverItIsCut) {
  const std::string post = "POST / HTTP/1.1\r\n";
  const std::string chunked = post + "Transfer-Encoding: chunked\r\n";
  std::string many_headers;
  while (many_headers.size() <= http::kMaxHeadBytes) many_headers += "X-Filler: 0123456789\r\n";
  const std::pair<std::string, int> cases[] = {
      {post + "Content-Length: 10\r\n\r\n0123456789", 200},
      {post + "Content-Length: 10\r\n\r\n012345678", 0},
      {post + "Content-Length: 11\r\n\r\n", 413},
      {post + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", 400},
      {post + "Content-Length: -1\r\n\r\n", 400},
      {post + "Transfer-Encoding: gzip\r\n\r\n", 400},
      {post + "Host: a\r\nHost: b\r\n\r\n", 400},
      {post + many_headers + "\r\n", 431},
      {chunked + "\r\n2\r\nab\r\n0\r\n\r\n", 200},
      {chunked + "\r\n6\r\nabcdef\r\n6\r\nabcdef\r\n0\r\n\r\n", 413},
      {chunked + "\r\n1;" + std::string(2 * http::kMaxHeadBytes, 'x'), 431},
      {chunked + "Content-Length: 2\r\n\r\n0\r\n\r\n", 400},
      {post + "Content-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 400},
      {"GET http://example/ HTTP/1.1\r\n\r\n", 400},
      {"\x16\x03\x01 a TLS handshake\r\n\r\n", 400},
  };
  for (const auto& [bytes, status] : cases) {
    for (const size_t step : {1, 7, 8192}) {
      EXPECT_EQ(Feed(bytes, step), status) << bytes.substr(0, 100) << " in steps of " << step;
    }
  }
}

TEST(RequestParser, LeavesTheNextRequestAndIgnoresTrailers) {
  http::RequestParser parser(100);
  std::string input =
      "POST /a?b=c HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
      "2\r\nab\r\n0\r\nAuthorization: late\r\n\r\nGET /next";
  EXPECT_EQ(parser.Consume(input), std::nullopt);
  EXPECT_EQ(input, "GET /next");
  EXPECT_EQ(parser.request().query, "b=c");
  EXPECT_EQ(parser.request().body, "ab");
  EXPECT_EQ(parser.request().Header("authorization"), "");
}

int Verdict(const BrowserGuard& guard, Fields headers, const std::string& method = "GET",
            const std::string& body = "") {
  const auto refusal = guard.Check({.method = method, .headers = std::move(headers), .body = body});
  return refusal ? refusal->http_status : 200;
}

TEST(BrowserGuard, OnLoopbackOnlyLoopbackAndNamedHostsPass) {
  const BrowserGuard guard({"127.0.0.1", 8080}, {"Slipway.Example"});
  for (const char* host : {"localhost", "127.0.0.1:9", "[::1]", "[::1]:80", "slipway.example:80"}) {
    EXPECT_EQ(Verdict(guard, {{"host", host}}), 200) << host;
  }
  for (const char* host : {"other.example", "localhost.other.example:80", "192.0.2.1", ":80"}) {
    EXPECT_EQ(Verdict(guard, {{"host", host}}), 403) << host;
  }
}

TEST(BrowserGuard, OffLoopbackAnyAddressPassesButNoUnknownName) {
  EXPECT_EQ(Verdict(BrowserGuard({"0.0.0.0", 80}, {}), {{"host", "192.0.2.1:80"}}), 200);
  EXPECT_EQ(Verdict(BrowserGuard({"0.0.0.0", 80}, {}), {{"host", "other.example"}}), 403);
  EXPECT_EQ(Verdict(BrowserGuard({"0.0.0.0", 80}, {"*"}), {{"host", "other.example"}}), 200);
}

TEST(BrowserGuard, OnlyTheServersOwnPagesMayCall) {
  const BrowserGuard guard({"127.0.0.1", 8080}, {"*"});
  const std::pair<std::string, std::string> host = {"host", "localhost:8080"};
  EXPECT_EQ(Verdict(guard, {host, {"origin", "http://localhost:8080"}}), 200);
  for (const char* origin : {"null", "http://localhost:8888", "http://localhost:8080.example"}) {
    EXPECT_EQ(Verdict(guard, {host, {"origin", origin}}), 403) << origin;
  }
  EXPECT_EQ(Verdict(guard, {{"sec-fetch-site", "cross-site"}, {"sec-fetch-dest", "image"}}), 403);
  EXPECT_EQ(Verdict(guard, {{"sec-fetch-site", "cross-site"}, {"sec-fetch-dest", "document"}}),
            200);
}

TEST(BrowserGuard, BodiesThatAPageMaySendAnywhereAreRefused) {
  const BrowserGuard guard({"127.0.0.1", 8080}, {});
  for (const char* type : {"text/plain", "text/plain; application/json", "multipart/form-data",
                           "application/x-www-form-urlencoded"}) {
    EXPECT_EQ(Verdict(guard, {{"content-type", type}}, "POST", "{}"), 415) << type;
    EXPECT_EQ(Verdict(guard, {{"content-type", type}}, "POST"), 415) << type;
  }
  EXPECT_EQ(Verdict(guard, {}, "POST", "{}"), 415);
  EXPECT_EQ(Verdict(guard, {}, "POST"), 200);
  EXPECT_EQ(Verdict(guard, {{"content-type", "Application/JSON; charset=utf-8"}}, "POST", "{}"),
            200);
}

}  // namespace
}  // namespace slipway::gateway
