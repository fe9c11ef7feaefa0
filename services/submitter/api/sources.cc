#include "services/submitter/api/sources.h"

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/rpc/caller.h"
#include "common/rpc/status.h"
#include "services/submitter/provisioning/directories.h"
#include "services/submitter/provisioning/job_files.h"
#include "services/submitter/provisioning/storage_workers.h"
#include "slipway/internal/v1/output_source_service.grpc.pb.h"
#include "slipway/internal/v1/snapshot_sink_service.grpc.pb.h"
#include "slipway/internal/v1/target_source_service.grpc.pb.h"

namespace slipway::submitter::provisioning {
namespace {

class TargetSource : public internal::v1::TargetSourceService::Service {
 public:
  TargetSource(const Authenticator& authenticator, std::shared_ptr<const TargetConfig> config)
      : authenticator_(authenticator), config_(std::move(config)) {}

  grpc::Status DescribeTarget(grpc::ServerContext* context,
                              const internal::v1::DescribeTargetRequest* /*request*/,
                              v1::Target* response) override {
    const absl::Status allowed = RequireTrusted(authenticator_, *context);
    if (allowed.ok()) *response = config_->description;
    return ToGrpc(allowed);
  }

 private:
  const Authenticator& authenticator_;
  const std::shared_ptr<const TargetConfig> config_;
};

class OutputSource : public internal::v1::OutputSourceService::Service {
 public:
  OutputSource(const Authenticator& authenticator, std::shared_ptr<const TargetConfig> config)
      : authenticator_(authenticator), config_(std::move(config)) {}

  grpc::Status ListJobFiles(grpc::ServerContext* context,
                            const internal::v1::ListJobFilesRequest* request,
                            v1::ListOutputsResponse* response) override {
    return ToGrpc(List(*context, *request, *response));
  }

  grpc::Status ReadJobFile(grpc::ServerContext* context,
                           const internal::v1::ReadJobFileRequest* request,
                           google::api::HttpBody* response) override {
    return ToGrpc(Read(*context, *request, *response));
  }

 private:
  absl::Status List(const grpc::ServerContext& context,
                    const internal::v1::ListJobFilesRequest& request,
                    v1::ListOutputsResponse& response) {
    ASSIGN_OR_RETURN(const Layout layout, Locate(context, request.directory()));
    const auto list = [layout, request]() -> absl::StatusOr<v1::ListOutputsResponse> {
      const auto directory = OpenDirectory(*layout.storage, layout.job(), IfMissing::kFail);
      if (absl::IsNotFound(directory.status())) return v1::ListOutputsResponse();
      RETURN_IF_ERROR(directory.status());
      return provisioning::ListJobFiles(directory->get(), request.request());
    };
    ASSIGN_OR_RETURN(response, OnStorage(*layout.storage, list));
    response.set_location(layout.JobLocation());
    return absl::OkStatus();
  }

  absl::Status Read(const grpc::ServerContext& context,
                    const internal::v1::ReadJobFileRequest& request,
                    google::api::HttpBody& response) {
    ASSIGN_OR_RETURN(const Layout layout, Locate(context, request.directory()));
    const auto read = [layout, request]() -> absl::StatusOr<std::string> {
      ASSIGN_OR_RETURN(const FileDescriptor directory,
                       OpenDirectory(*layout.storage, layout.job(), IfMissing::kFail));
      return provisioning::ReadJobFile(directory.get(), request.path(), request.offset());
    };
    ASSIGN_OR_RETURN(*response.mutable_data(), OnStorage(*layout.storage, read));
    // Whatever its name says, a browser must not run a job's file.
    response.set_content_type("application/octet-stream");
    return absl::OkStatus();
  }

  template <typename Function>
  auto OnStorage(const Storage& storage, Function function) -> decltype(function()) {
    constexpr absl::Duration kPatience = absl::Seconds(20);
    if (auto result = workers_.Of(storage).Call(kPatience, std::move(function)))
      return *std::move(result);
    return absl::DeadlineExceededError(DescribeHang(storage));
  }

  absl::StatusOr<Layout> Locate(const grpc::ServerContext& context,
                                const internal::v1::JobDirectory& job) const {
    RETURN_IF_ERROR(RequireTrusted(authenticator_, context));
    RETURN_IF_ERROR(CheckExperimentId(job.experiment_id()));
    Violations violations;
    std::optional<Layout> layout = LayOut(*config_, job, violations);
    if (!violations.empty()) return absl::FailedPreconditionError(Describe(violations[0]));
    if (!layout) {
      return absl::FailedPreconditionError(
          absl::StrCat(job.experiment_id(), " has no job directory, as its spec has no `storage`"));
    }
    if (layout->storage->local_path.empty()) {
      return absl::FailedPreconditionError(
          absl::StrCat("the submitter cannot reach storage \"", layout->storage->name,
                       "\"; the files are there, in ", layout->job().FullPath()));
    }
    return *std::move(layout);
  }

  const Authenticator& authenticator_;
  const std::shared_ptr<const TargetConfig> config_;
  StorageWorkers workers_{*config_};
};

class SnapshotSink : public internal::v1::SnapshotSinkService::Service {
 public:
  SnapshotSink(const Authenticator& authenticator, std::shared_ptr<Snapshots> snapshots)
      : authenticator_(authenticator), snapshots_(std::move(snapshots)) {}

  grpc::Status KeepSnapshot(grpc::ServerContext* context,
                            const internal::v1::KeepSnapshotRequest* request,
                            internal::v1::KeepSnapshotResponse* /*response*/) override {
    const absl::Status allowed = RequireTrusted(authenticator_, *context);
    return ToGrpc(allowed.ok()
                      ? snapshots_->Keep(request->id(),
                                         {request->piece(), request->offset(), request->size()})
                      : allowed);
  }

 private:
  const Authenticator& authenticator_;
  const std::shared_ptr<Snapshots> snapshots_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeSnapshotSink(const Authenticator& authenticator,
                                                std::shared_ptr<Snapshots> snapshots) {
  return std::make_shared<SnapshotSink>(authenticator, std::move(snapshots));
}

std::shared_ptr<grpc::Service> MakeTargetSource(const Authenticator& authenticator,
                                                std::shared_ptr<const TargetConfig> config) {
  return std::make_shared<TargetSource>(authenticator, std::move(config));
}

std::shared_ptr<grpc::Service> MakeOutputSource(const Authenticator& authenticator,
                                                std::shared_ptr<const TargetConfig> config) {
  return std::make_shared<OutputSource>(authenticator, std::move(config));
}

}  // namespace slipway::submitter::provisioning
