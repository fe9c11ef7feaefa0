#include "services/submitter/provisioning/provisioner.h"

#include <gmock/gmock.h>
#include <prometheus/registry.h>

#include <filesystem>
#include <future>

#include "services/submitter/backend/capacity_cache.h"
#include "services/submitter/logs/log_store.h"
#include "tests/services/submitter/fixtures.h"

namespace slipway::submitter::provisioning {
namespace {

using testing::HasSubstr;

// Takes one launch, and notes the failure that was reported before it.
struct RecordingBackend : Backend, ReportSink {
  ProbeAnswers Probe(const Job&, const std::vector<v1::Replica>& replicas, ProbeKind) override {
    return ProbeAnswers(replicas.size(), "");
  }
  absl::StatusOr<std::unique_ptr<ExecSession>> Exec(const Job&, const v1::Replica&,
                                                    const ExecCommand&) override {
    return absl::UnimplementedError("a fake");
  }
  absl::Status Start(const BackendContext&) override { return absl::OkStatus(); }
  absl::StatusOr<Findings> Check(const Job&, bool) override { return Findings(); }
  void Launch(std::shared_ptr<const Job> job, History history) override {
    adopt_only = history.adopt_only;
    launched.set_value(*job);
  }
  void Stop(const AttemptKey&) override {}
  void Forget(const AttemptKey&) override {}
  void CollectOrphans(const std::string&, const std::set<std::string>&) override {}
  void Send(const AttemptKey&, Report report) override {
    if (report.failure) failure = *report.failure;
  }

  std::promise<Job> launched;
  bool adopt_only = false;
  Failure failure;
};

class ProvisionerTest : public testing::Test {
 protected:
  // The name says nothing: only the capabilities may count.
  void Start(const Capabilities& capabilities) {
    const Options options{.storage_root = scratch.path() + "/storage"};
    const auto config = TargetConfig::Load("local", capabilities, options, scratch.path()).value();
    auto owned = std::make_unique<RecordingBackend>();
    backend = owned.get();
    provisioner = Provision(std::move(owned), config, std::make_shared<Snapshots>(config));
    ASSERT_EQ(provisioner->Start({*backend, logs, metrics, scratch.path(), capacity}),
              absl::OkStatus());
  }

  Job Launch(const std::string& storage_name = "") {
    auto plan = MakePlan("x-a", {{"Worker", 1}});
    plan.set_owner("ana");
    v1::StorageSpec& storage = *plan.mutable_spec()->mutable_storage();
    storage.set_name(storage_name);
    storage.mutable_work()->set_sub_path("work");
    storage.mutable_data()->set_sub_path(".");
    storage.mutable_data()->set_read_only(true);
    storage.mutable_job()->set_sub_path("jobs");
    storage.mutable_job()->set_mount_path("/job");
    provisioner->Launch(std::make_shared<const Job>(Job::FromPlan(plan).value()), {});
    return backend->launched.get_future().get();
  }

  const ScratchDirectory scratch;
  const LogStore logs{scratch.path() + "/logs", 1 << 20};
  prometheus::Registry metrics;
  CapacityCache capacity;
  RecordingBackend* backend = nullptr;
  std::unique_ptr<Backend> provisioner;
};

TEST_F(ProvisionerTest, ABackendThatMountsNothingUsesStorageWhereItLies) {
  Start({.mounts_volumes = false});
  const Job job = Launch();

  const std::string& directory = job.group.roles[0].env_vars.at("SLIPWAY_JOB_DIR");
  EXPECT_THAT(directory, testing::EndsWith("/storage/users/ana/jobs/x-a"));
  EXPECT_TRUE(std::filesystem::is_directory(directory));
  EXPECT_TRUE(job.mounts.storage.empty());
  EXPECT_FALSE(backend->adopt_only);
}

TEST_F(ProvisionerTest, ABackendThatMountsGetsVolumesWhateverItsName) {
  Start({.mounts_volumes = true});
  const Job job = Launch();

  EXPECT_EQ(job.group.roles[0].env_vars.at("SLIPWAY_JOB_DIR"), "/job");
  ASSERT_EQ(job.mounts.storage.size(), 3);
  EXPECT_EQ(job.mounts.storage.back().sub_path, "jobs/x-a");
}

TEST_F(ProvisionerTest, AJobWhoseStorageIsGoneIsRejectedAndOnlyAdopted) {
  Start({});
  Launch("gone");

  EXPECT_EQ(backend->failure.reason, v1::REASON_REJECTED);
  EXPECT_THAT(backend->failure.message, HasSubstr("there is no storage \"gone\""));
  EXPECT_TRUE(backend->adopt_only);
}

}  // namespace
}  // namespace slipway::submitter::provisioning
