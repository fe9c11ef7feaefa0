#include "services/experiment/api/experiments.h"

#include <gmock/gmock.h>
#include <prometheus/registry.h>

#include "services/experiment/api/template_services.h"
#include "tests/services/experiment/fake_peers.h"
#include "tests/services/experiment/scratch_store.h"

namespace slipway::experiment {
namespace {

using testing::HasSubstr;

v1::CreateExperimentRequest ToCreate(const std::string& extra = "",
                                     const std::string& request_id = "") {
  v1::CreateExperimentRequest request;
  *request.mutable_spec() = NewRecord("", extra).experiment().spec();
  request.set_request_id(request_id);
  return request;
}

template <typename Request>
Request About(const v1::Experiment& experiment) {
  Request request;
  request.set_id(experiment.id());
  return request;
}

template <typename Result>
std::string Outcome(const Result& result) {
  return result.status().ToString(absl::StatusToStringMode::kWithNoExtraData);
}

// The API over a real store. Its scheduler never leads, so nothing changes by itself.
class ApiTest : public ScratchStore {
 protected:
  ApiTest() {
    store->AddFollower([this](const Totals& totals) { gate.Follow(totals); });
  }
  ~ApiTest() override { store->Close(); }

  int CountStored() { return api.List(boss, {}).value().experiments_size(); }

  const Caller ada{"ada", {{"default", UserRole::kSubmitter}}};
  const Caller bob{"bob", {{"default", UserRole::kSubmitter}}};
  const Caller viewer{"viewer", {{"default", UserRole::kViewer}}};
  const Caller stranger{"stranger", {{"other", UserRole::kAdmin}}};
  const Caller boss{"boss", {{kEveryNamespace, UserRole::kAdmin}}};

  FakePeers peers;
  const TargetLinks links = {{"default", peers.link}};
  RemoteCapacityFeed feed{peers.link};
  prometheus::Registry metrics;
  LeaderElector elector{*store};
  Scheduler scheduler{*store, elector, {{"default", &feed}}, metrics, {}};
  Queues queues{*store, scheduler, {"default"}};
  SpecChecker checker{peers.link, links};
  const std::unique_ptr<Catalog> catalog = store->OpenCatalog().value();
  FormParts parts{*catalog, checker, links};
  Vault vault{*store, *catalog};
  WriteGate gate{/*capacity=*/10, /*max_unfinished=*/5};
  TargetCurves curves{{}};
  Experiments api{*store,      {},    checker, curves, queues, parts.environments,
                  parts.forms, vault, gate};
};

INSTANTIATE_TEST_SUITE_P(On, ApiTest, testing::Values(Engine::kSqlite));

TEST_P(ApiTest, ARepeatedRequestIdGivesTheSameExperimentToItsOwnerAlone) {
  const v1::Experiment first = api.Create(ada, ToCreate("", "once")).value();
  EXPECT_EQ(api.Create(ada, ToCreate("", "once")).value().id(), first.id());
  EXPECT_NE(api.Create(bob, ToCreate("", "once")).value().id(), first.id());
  EXPECT_THAT(Outcome(api.Create(ada, ToCreate(R"(meta { cmd: "other" })", "once"))),
              HasSubstr("from another spec"));
  ASSERT_TRUE(api.Delete(ada, About<v1::DeleteExperimentRequest>(first)).ok());
  EXPECT_THAT(Outcome(api.Create(ada, ToCreate("", "once"))), HasSubstr("since deleted"));
  EXPECT_EQ(CountStored(), 1);
}

TEST_P(ApiTest, AnotherNamespacesExperimentSeemsNotToExist) {
  const v1::Experiment made = api.Create(ada, ToCreate()).value();
  EXPECT_EQ(api.Get(stranger, About<v1::GetExperimentRequest>(made)).status(),
            NoSuchExperiment(made.id()));
  EXPECT_EQ(api.Cancel(stranger, About<v1::CancelExperimentRequest>(made)).status(),
            NoSuchExperiment(made.id()));
  EXPECT_EQ(api.ListAttempts(stranger, About<v1::ListAttemptsRequest>(made)).status(),
            NoSuchExperiment(made.id()));
  EXPECT_EQ(api.List(stranger, {}).value().experiments_size(), 0);
  EXPECT_EQ(api.List(viewer, {}).value().experiments_size(), 1);
}

TEST_P(ApiTest, OnlyItsOwnerOrAnAdminChangesAnExperiment) {
  EXPECT_TRUE(absl::IsPermissionDenied(api.Create(viewer, ToCreate()).status()));
  const auto cancel = About<v1::CancelExperimentRequest>(api.Create(ada, ToCreate()).value());
  EXPECT_TRUE(absl::IsPermissionDenied(api.Cancel(viewer, cancel).status()));
  EXPECT_TRUE(absl::IsPermissionDenied(api.Cancel(bob, cancel).status()));
  EXPECT_EQ(Outcome(api.Cancel(boss, cancel)), "OK");
}

TEST_P(ApiTest, ADryRunOrASpecThatTheTargetRefusesStoresNothing) {
  v1::CreateExperimentRequest dry = ToCreate();
  dry.set_validate_only(true);
  EXPECT_EQ(api.Create(ada, dry).value().id(), "");
  peers.submitter.check = [](internal::v1::CheckAttemptResponse& response) {
    *response.add_violations() = MakeViolation("spec.Worker.resources", "is too much");
    return grpc::Status::OK;
  };
  EXPECT_EQ(Outcome(api.Create(ada, ToCreate())),
            "INVALID_ARGUMENT: spec.Worker.resources: is too much");
  EXPECT_THAT(Outcome(api.Create(ada, ToCreate(R"(meta { target: "moon" })"))),
              HasSubstr("there is no target \"moon\"; this server has default"));
  EXPECT_EQ(CountStored(), 0);
}

TEST_P(ApiTest, ASubmitterThatIsAwayRefusesNothing) {
  peers.submitter.check = [](const auto&) { return grpc::Status(grpc::UNAVAILABLE, "away"); };
  EXPECT_EQ(api.Create(ada, ToCreate()).value().status().phase(), v1::PHASE_PENDING);
}

TEST_P(ApiTest, AnUpdateWithAnOldEtagChangesNothing) {
  const v1::Experiment made = api.Create(ada, ToCreate()).value();
  auto update = About<v1::UpdateExperimentRequest>(made);
  update.set_etag(made.etag());
  *update.mutable_spec() = ToCreate(R"(meta { cmd: "second" })").spec();
  EXPECT_NE(api.Update(ada, update).value().etag(), made.etag());
  update.mutable_spec()->mutable_meta()->set_cmd("third");
  EXPECT_TRUE(absl::IsAborted(api.Update(ada, update).status()));
  EXPECT_EQ(api.Get(ada, About<v1::GetExperimentRequest>(made))->spec().meta().cmd(), "second");
}

TEST_P(ApiTest, AServerAtItsLimitRefusesCreatesAndStillTakesCancels) {
  v1::Experiment last;
  for (int count = 0; count < 5; ++count) last = api.Create(ada, ToCreate()).value();
  EXPECT_THAT(Outcome(api.Create(ada, ToCreate())), HasSubstr("(maxUnfinished)"));
  EXPECT_EQ(Outcome(api.Cancel(ada, About<v1::CancelExperimentRequest>(last))), "OK");
}

TEST_P(ApiTest, PagesHoldEachExperimentOnceAndATokenFitsOnlyItsQuery) {
  std::vector<std::string> newest_first;
  for (int count = 0; count < 5; ++count) {
    newest_first.insert(newest_first.begin(), api.Create(ada, ToCreate()).value().id());
  }
  v1::ListExperimentsRequest request;
  request.set_page_size(2);
  std::vector<std::string> listed;
  do {
    const v1::ListExperimentsResponse page = api.List(ada, request).value();
    for (const v1::Experiment& experiment : page.experiments()) listed.push_back(experiment.id());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  EXPECT_EQ(listed, newest_first);
  request.set_page_token(api.List(ada, request).value().next_page_token());
  request.set_owner("bob");
  EXPECT_THAT(Outcome(api.List(ada, request)), HasSubstr("INVALID_ARGUMENT: pageToken"));
}

TEST_P(ApiTest, ARepeatedCloneGivesTheSameExperiment) {
  auto clone = About<v1::CloneExperimentRequest>(api.Create(ada, ToCreate()).value());
  clone.set_request_id("again");
  const v1::Experiment first = api.Clone(bob, clone).value();
  EXPECT_EQ(first.owner(), "bob");
  EXPECT_EQ(api.Clone(bob, clone).value().id(), first.id());
}

}  // namespace
}  // namespace slipway::experiment
