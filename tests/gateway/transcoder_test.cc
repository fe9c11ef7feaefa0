#include <gmock/gmock.h>

#include "tests/gateway/fake_site.h"

namespace slipway::gateway {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::StartsWith;

const Fields kAsEvents = {{"accept", "text/event-stream"}};

class Transcoder : public SiteTest {
 protected:
  template <typename Message>
  void ExpectSent(const std::string& text) {
    EXPECT_EQ(LastCall().Sent<Message>().DebugString(), Proto<Message>(text).DebugString());
  }

  void ExpectRefused(const FakeExchange& exchange, int status, const std::string& words) {
    EXPECT_EQ(exchange.response.status, status) << words;
    EXPECT_THAT(exchange.response.body, HasSubstr(words));
    EXPECT_THAT(calls_, IsEmpty());
  }
};

TEST_F(Transcoder, ServesAnApiThatItHasNoCodeFor) {
  FakeExchange& exchange = Send("PUT", "/v1/shelves/1/books/a/b?dry_run=true",
                                R"({"name": "loses to the path", "pages": 3})");
  EXPECT_EQ(LastCall().call.path, "/library.Library/UpdateBook");
  ExpectSent<library::UpdateBookRequest>(
      R"(book {name: "shelves/1/books/a/b" pages: 3} dry_run: true)");

  LastCall().Send(Proto<library::Book>("isbn: 7"), {{"trace", "t"}, {"key-bin", "\xff"}});
  EXPECT_EQ(exchange.response.status, 200);
  EXPECT_THAT(exchange.response.body, HasSubstr(R"("isbn":"7")"));
  EXPECT_THAT(exchange.response.headers, Contains(Pair("Grpc-Metadata-trace", "t")));
  EXPECT_THAT(exchange.response.headers, Contains(Pair("Grpc-Metadata-key-bin", "/w==")));
}

TEST_F(Transcoder, TheQueryFillsFieldsOfEveryKind) {
  Send("GET",
       "/v1/books:find?book.authors=a&book.authors=b&book.isbn=18446744073709551615"
       "&book.price=0.5&book.cover=_w&book.format=FORMAT_PAPER&book.formats=1&book.edition=0"
       "&book.notes[a.b]=c&book.printTime=1970-01-01T00:00:01Z&book.loan_period=2s");
  ExpectSent<library::UpdateBookRequest>(R"(book {
    authors: ["a", "b"] isbn: 18446744073709551615 price: 0.5 cover: "\377" format: FORMAT_PAPER
    formats: FORMAT_PAPER edition: 0 notes {key: "a.b" value: "c"} print_time {seconds: 1}
    loan_period {seconds: 2}})");
}

TEST_F(Transcoder, AnUnknownNameIsRefusedWithTheNearest) {
  ExpectRefused(Send("GET", "/v1/experiments?tags=x"), 400, R"(did you mean \"tag\"?)");
  ExpectRefused(Send("POST", "/v1/experiments?dryRun=true", R"({"text": "a"})"), 400,
                R"(dryRun: is not a field of this call; did you mean \"validateOnly\"?)");
  ExpectRefused(Send("POST", "/v1/experiments", R"({"text": "a", "requestID": "r"})"), 400,
                R"(did you mean \"requestId\"?)");
  ExpectRefused(
      Send("POST", "/v1/experiments", R"({"text": "a", "launchContext": {"workDir": "/"}})"), 400,
      "launchContext.workDir: is not a field");
  ExpectRefused(Send("GET", "/v1/books:find?book.autors=a"), 400, R"(did you mean \"authors\"?)");
  ExpectRefused(Send("DELETE", "/v1/experiments/x", R"({"force": true})"), 400, "takes no body");
}

TEST_F(Transcoder, AListOfVeryManyValuesIsRefusedBeforeItIsBuilt) {
  std::string body = R"({"text": "a", "overrides": [{})";
  for (int count = 0; count < 30'000; ++count) body += ",{}";
  ExpectRefused(Send("POST", "/v1/experiments", body + "]}"), 400, "overrides: has 30001 values");
}

TEST_F(Transcoder, ABadQueryValueNamesItsField) {
  const std::pair<std::string, std::string> cases[] = {
      {"pageSize=1&page_size=2", "page_size: is given twice"},
      {"pageSize=9999999999", "is not a whole number from -2147483648"},
      {"phase=Running", "is not one of PHASE_UNSPECIFIED, PHASE_PENDING"},
      {"tag=%ff", "is not percent-encoded UTF-8"},
  };
  for (const auto& [query, words] : cases) {
    ExpectRefused(Send("GET", "/v1/experiments?" + query), 400, words);
  }
  ExpectRefused(Send("GET", "/v1/books:find?book.notes=1"), 400, "which is a message");
}

TEST_F(Transcoder, ASpecIsHandedOnAsItsOwnBytes) {
  const std::string spec = R"({"meta": {"envVars": {"A": 0.10, "A": 1e3}}, "typo": null})";
  Send("POST", "/v1/experiments", R"({"requestId": "r", "spec": )" + spec + "}");
  EXPECT_EQ(LastCall().Sent<v1::CreateExperimentRequest>().text(), spec);
  EXPECT_EQ(LastCall().Sent<v1::CreateExperimentRequest>().request_id(), "r");

  Send("POST", "/v1/specs:validate", R"({"text": null, "spec": )" + spec + "}");
  EXPECT_EQ(LastCall().Sent<v1::ValidateSpecRequest>().text(), spec);
}

TEST_F(Transcoder, ASpecFileIsTheWholeBodyAndTheQueryGivesTheRest) {
  const std::pair<std::string, std::string> files[] = {
      {"application/yaml", "meta:\r\n  name: a\r\n"},
      {"application/json", R"({"meta": {}, "spec": {"Worker": {}}})"},
      {"application/json", R"({"name": "a", "taskSpecs": {}})"},
  };
  for (const auto& [type, file] : files) {
    Send("POST", "/v1/experiments?validateOnly=true", file, {{"content-type", type}});
    EXPECT_EQ(LastCall().Sent<v1::CreateExperimentRequest>().text(), file);
    EXPECT_TRUE(LastCall().Sent<v1::CreateExperimentRequest>().validate_only());
  }
}

TEST_F(Transcoder, AFieldMaskKeepsTheSpellingOfMapKeys) {
  Send("PATCH", "/v1/experiments/x", R"({"updateMask": "spec.Worker,meta.envVars"})");
  ExpectSent<v1::UpdateExperimentRequest>(
      R"(id: "x" update_mask {paths: ["spec.Worker", "meta.envVars"]})");
}

TEST_F(Transcoder, AnAmbiguousOrBadBodyIsRefused) {
  const std::pair<std::string, std::string> cases[] = {
      {R"({"spec": {}, "spec": {}})", "spec: is given twice"},
      {R"({"spec": {}, "text": ""})", "send only one"},
      {R"({"validateOnly": "perhaps"})", "validateOnly: "},
      {"[]", "not a JSON object"},
      {"\xff\xfe{", "not UTF-8"},
  };
  for (const auto& [body, words] : cases) {
    ExpectRefused(Send("POST", "/v1/experiments", body), 400, words);
  }
  ExpectRefused(Send("POST", "/v1/experiments/x:clone", "a: b", {{"content-type", "text/yaml"}}),
                400, "only a spec may be YAML");
}

TEST_F(Transcoder, OnlyAnnotatedRpcsHaveRoutes) {
  ExpectRefused(Send("POST", "/library.Library/Audit"), 404, R"("code":5)");
  const FakeExchange& exchange = Send("PUT", "/v1/experiments");
  ExpectRefused(exchange, 405, R"("code":12)");
  EXPECT_THAT(exchange.response.headers, Contains(Pair("Allow", "GET, POST")));
}

TEST_F(Transcoder, HeadersBecomeMetadataAndADeadline) {
  Send("GET", "/v1/experiments/x", "",
       {{"authorization", "Bearer t"},
        {"cookie", "stays behind"},
        {"grpc-metadata-trace", "1"},
        {"grpc-metadata-key-bin", "/w=="},
        {"grpc-timeout", "250m"}});
  EXPECT_THAT(
      LastCall().call.options.metadata,
      ElementsAre(Pair("authorization", "Bearer t"), Pair("trace", "1"), Pair("key-bin", "\xff")));
  EXPECT_EQ(LastCall().call.options.timeout, absl::Milliseconds(250));
}

TEST_F(Transcoder, HeadersThatGrpcCannotCarryAreRefused) {
  const Fields headers = {{"authorization", "Bearer é"}, {"authorization", std::string(41000, 'x')},
                          {"grpc-metadata-", "1"},       {"grpc-metadata-a!", "1"},
                          {"grpc-metadata-te", "1"},     {"grpc-metadata-grpc-status", "0"},
                          {"grpc-metadata-a-bin", "!"},  {"grpc-timeout", ""},
                          {"grpc-timeout", "5s"},        {"grpc-timeout", "-1S"}};
  for (const auto& header : headers) {
    ExpectRefused(Send("GET", "/v1/experiments/x", "", {header}), 400, "header " + header.first);
  }
}

TEST_F(Transcoder, ACallerWithNoTokenGoesNoFurtherUnlessTheGatewayAllowsIt) {
  Serve({.anonymous = absl::UnauthenticatedError("no token")});
  const FakeExchange& exchange = Send("GET", "/v1/experiments");
  ExpectRefused(exchange, 401, "no token");
  EXPECT_THAT(exchange.response.headers, Contains(Pair("WWW-Authenticate", "Bearer")));
  ExpectRefused(Send("GET", "/api/v1/experiment"), 401, "no token");
}

TEST_F(Transcoder, EachCodeHasItsHttpStatus) {
  const int statuses[] = {499, 500, 400, 504, 404, 409, 403, 429,
                          400, 409, 400, 501, 500, 503, 500, 401};
  int code = 0;
  for (const int status : statuses) {
    const FakeExchange& exchange = Send("GET", "/v1/experiments/x");
    LastCall().Finish(absl::Status(static_cast<absl::StatusCode>(++code), "why"));
    EXPECT_EQ(exchange.response.status, status);
    EXPECT_EQ(exchange.response.body,
              "{\"code\":" + std::to_string(code) + ",\"message\":\"why\",\"details\":[]}\n");
  }
}

TEST_F(Transcoder, AStreamIsReadNoFasterThanItsClientReads) {
  FakeExchange& exchange = Send("GET", "/v1/events:watch");
  LastCall().Send(Proto<v1::WatchExperimentsResponse>("sequence: 4"));
  EXPECT_EQ(exchange.response.body, "{\"result\":{\"events\":[],\"sequence\":\"4\"}}\n");
  EXPECT_EQ(LastCall().on_reply, nullptr);

  exchange.ReadPiece();
  LastCall().Finish(absl::UnavailableError("gone"));
  EXPECT_EQ(exchange.response.status, 200);
  EXPECT_THAT(exchange.response.body,
              EndsWith("}\n{\"error\":{\"code\":14,\"message\":\"gone\",\"details\":[]}}\n"));
  EXPECT_TRUE(exchange.ended);
}

TEST_F(Transcoder, AStreamThatFailsAtOnceSetsTheStatus) {
  for (const Fields& headers : {Fields(), kAsEvents}) {
    const FakeExchange& exchange = Send("GET", "/v1/experiments/x/logs", "", headers);
    LastCall().Finish(absl::NotFoundError("none"));
    EXPECT_EQ(exchange.response.status, 404);
    EXPECT_THAT(exchange.response.body, StartsWith("{\"error\":{\"code\":5"));
  }
}

TEST_F(Transcoder, AClientThatLeavesCancelsItsCall) {
  for (const char* path : {"/v1/events:watch", "/v1/experiments", "/api/v1/experiment"}) {
    Send("GET", path).on_gone();
    EXPECT_TRUE(LastCall().cancelled) << path;
  }
}

TEST_F(Transcoder, AWatchResumesFromTheLastEventRatherThanItsQuery) {
  FakeExchange& exchange =
      Send("GET", "/v1/events:watch?afterSequence=0", "", {kAsEvents[0], {"last-event-id", "7"}});
  ExpectSent<v1::WatchExperimentsRequest>("after_sequence: 7");
  LastCall().Send(Proto<v1::WatchExperimentsResponse>("sequence: 9"));
  exchange.ReadPiece();
  LastCall().Finish();
  EXPECT_EQ(exchange.response.body,
            "id: 9\ndata: {\"result\":{\"events\":[],\"sequence\":\"9\"}}\n\n"
            "event: end\ndata: {}\n\n");
}

TEST_F(Transcoder, LogsResumeInTheSameAttemptAtEachReplicasPlace) {
  std::string last_id;
  const auto reconnect_and_receive = [&](const std::vector<std::string>& responses) {
    FakeExchange& exchange =
        Send("GET", "/v1/experiments/x/logs", "", {kAsEvents[0], {"last-event-id", last_id}});
    for (const std::string& response : responses) {
      exchange.response.body.clear();
      LastCall().Send(Proto<v1::StreamLogsResponse>("attempt: 2 " + response));
      exchange.ReadPiece();
      last_id = exchange.response.body.substr(4, exchange.response.body.find('\n') - 4);
    }
  };
  reconnect_and_receive({R"(role: "A" offset: 1)", R"(role: "A" index: 1 offset: 2)"});
  reconnect_and_receive({R"(role: "A" offset: 3)"});
  reconnect_and_receive({});
  ExpectSent<v1::StreamLogsRequest>(
      R"(id: "x" attempt: 2 after {role: "A" offset: 3} after {role: "A" index: 1 offset: 2})");
}

TEST_F(Transcoder, AnIdTooLongForAHeaderIsLeftOut) {
  FakeExchange& exchange = Send("GET", "/v1/experiments/x/logs", "", kAsEvents);
  v1::StreamLogsResponse response;
  response.set_role(std::string(7000, 'r'));
  for (const char* start : {"id: ", "data: ", "data: "}) {
    exchange.response.body.clear();
    response.set_index(response.index() + 1);
    LastCall().Send(response);
    exchange.ReadPiece();
    EXPECT_THAT(exchange.response.body, StartsWith(start));
  }
}

TEST_F(Transcoder, AForeignEventIdIsRefused) {
  for (const char* path : {"/v1/events:watch", "/v1/experiments/x/logs"}) {
    ExpectRefused(Send("GET", path, "", {{"last-event-id", "nonsense"}}), 400, "Last-Event-ID");
  }
}

}  // namespace
}  // namespace slipway::gateway
