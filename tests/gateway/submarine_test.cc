#include <gmock/gmock.h>

#include "common/spec/violations.h"
#include "gateway/submarine/experiment_view.h"
#include "gateway/submarine/log_lines.h"
#include "tests/gateway/fake_site.h"

namespace slipway::gateway::submarine {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::Not;

using SubmarineRoutes = SiteTest;

TEST(SubmarineView, EachPhaseHasAWord) {
  const std::pair<std::string, std::string> cases[] = {
      {"phase: PHASE_PENDING attempts {}", "Accepted"},
      {"phase: PHASE_PENDING attempts {replicas {}}", "Created"},
      {"phase: PHASE_RESTARTING attempts {replicas {}} attempts {}", "Created"},
      {"phase: PHASE_RESTARTING start_time {}", "Running"},
      {"phase: PHASE_RUNNING", "Running"},
      {"phase: PHASE_SUCCEEDED start_time {}", "Succeeded"},
      {"phase: PHASE_FAILED start_time {}", "Failed"},
      {"phase: PHASE_CANCELLED start_time {}", "Deleted"},
  };
  for (const auto& [status, word] : cases) {
    EXPECT_EQ(StatusWord(Proto<v1::ExperimentStatus>(status)), word) << status;
  }
}

TEST(SubmarineView, TheLeadersPodComesFirstAndTheRestKeepTheirOrder) {
  const auto experiment = Proto<v1::Experiment>(R"(
    id: "x" spec {meta {framework: "TensorFlow"}}
    status {
      attempts {
        number: 1
        replicas {role: "Worker" index: 10} replicas {role: "Worker" index: 2}
        replicas {role: "Evaluator" pod: "its-own"} replicas {role: "Master"}
      }
      attempts {number: 2}
    })");
  EXPECT_THAT(PodsOf(experiment),
              ElementsAre(Field(&Pod::name, "x-master-0"), Field(&Pod::name, "its-own"),
                          Field(&Pod::name, "x-worker-2"), Field(&Pod::name, "x-worker-10")));
  EXPECT_EQ(PodsOf(experiment).front().attempt, 1);
}

TEST(SubmarineLogLines, JoinPartsAndDropOnlyTheEmptyLinesAtTheEnd) {
  LogLines lines;
  std::string json;
  for (const char* response :
       {R"(lines {} lines {text: "a\"" partial: true})", R"(lines {text: "b"} lines {})",
        R"(dropped_bytes: 9 lines {text: "c" partial: true} lines {} lines {} lines {})"}) {
    lines.Append(Proto<v1::StreamLogsResponse>(response), json);
  }
  lines.Finish(json);
  EXPECT_EQ(json,
            R"("","a\"b","","[slipway: the size cap has discarded 9 bytes of the log here]","c")");
}

TEST_F(SubmarineRoutes, AListHoldsTheMatchesOfEveryPage) {
  const FakeExchange& exchange = Send("GET", "/api/v1/experiment/logs?status=running");
  LastCall().Send(Proto<v1::ListExperimentsResponse>(
      R"(experiments {id: "a" status {phase: PHASE_RUNNING}} experiments {id: "waits"}
         next_page_token: "next")"));
  EXPECT_EQ(LastCall().Sent<v1::ListExperimentsRequest>().page_token(), "next");
  LastCall().Send(Proto<v1::ListExperimentsResponse>(
      R"(experiments {id: "b" status {phase: PHASE_RESTARTING start_time {}}})"));
  EXPECT_THAT(exchange.response.body, HasSubstr(R"("result":[{"experimentId":"a","logContent":[]},)"
                                                R"({"experimentId":"b","logContent":[]}],)"));
}

TEST_F(SubmarineRoutes, ALogThatCannotBeReadIsNeverPassedOffAsWhole) {
  for (const size_t size : {10, 1 << 20}) {
    FakeExchange& exchange = Send("GET", "/api/v1/experiment/logs/x");
    LastCall().Send(Proto<v1::Experiment>(R"(status {attempts {replicas {role: "Worker"}}})"));
    v1::StreamLogsResponse response;
    response.add_lines()->set_text(std::string(size, 'x'));
    LastCall().Send(response);
    const bool is_long = LastCall().on_reply == nullptr;
    EXPECT_EQ(is_long, size > 10);
    if (is_long) exchange.ReadPiece();
    LastCall().Finish(absl::UnavailableError("the submitter is down"));
    EXPECT_EQ(exchange.aborted, is_long);
    EXPECT_EQ(exchange.response.status, is_long ? 200 : 503);
  }
}

TEST_F(SubmarineRoutes, AnErrorListsEveryViolation) {
  const FakeExchange& exchange = Send("POST", "/api/v1/experiment", "{}");
  Violations violations;
  violations.Add(MakeViolation("meta.name", "is missing"));
  violations.Add(MakeViolation("spec", "is \"empty\""));
  LastCall().Finish(BadRequest(violations));
  EXPECT_EQ(exchange.response.body,
            R"({"status":"BAD_REQUEST","code":400,"success":false,)"
            R"("message":"meta.name: is missing\nspec: is \"empty\"","result":null,)"
            R"("attributes":{}})");
}

TEST_F(SubmarineRoutes, OnlyAMissingExperimentGetsSubmarinesWords) {
  const FakeExchange& get = Send("GET", "/api/v1/experiment/x");
  LastCall().Finish(absl::NotFoundError("other words"));
  EXPECT_THAT(get.response.body, HasSubstr("\"Not found experiment.\""));

  const FakeExchange& create = Send("POST", "/api/v1/experiment", "{}");
  LastCall().Finish(absl::NotFoundError("other words"));
  EXPECT_THAT(create.response.body, Not(HasSubstr("Not found experiment.")));
}

}  // namespace
}  // namespace slipway::gateway::submarine
