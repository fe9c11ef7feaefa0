#include "services/experiment/api/output_service.h"

#include <atomic>

#include "absl/cleanup/cleanup.h"
#include "common/rpc/call.h"
#include "common/rpc/caller.h"
#include "services/experiment/model/job_home.h"
#include "slipway/internal/v1/output_source_service.grpc.pb.h"
#include "slipway/v1/output_service.grpc.pb.h"

namespace slipway::experiment {
namespace {

using Source = internal::v1::OutputSourceService;

constexpr int kMaxDownloads = 128;
constexpr absl::Duration kOutputTimeout = absl::Seconds(30);

class OutputService : public v1::OutputService::Service {
 public:
  OutputService(const Authenticator& authenticator, Experiments& experiments,
                const TargetLinks& targets)
      : authenticator_(authenticator), experiments_(experiments), submitters_(targets) {}

  grpc::Status ListOutputs(grpc::ServerContext* context, const v1::ListOutputsRequest* request,
                           v1::ListOutputsResponse* response) override {
    return ToGrpc(List(*context, *request, *response));
  }

  grpc::Status DownloadOutput(grpc::ServerContext* context,
                              const v1::DownloadOutputRequest* request,
                              grpc::ServerWriter<google::api::HttpBody>* writer) override {
    return ToGrpc(Download(*context, *request, *writer));
  }

 private:
  absl::Status List(const grpc::ServerContext& context, const v1::ListOutputsRequest& request,
                    v1::ListOutputsResponse& response) {
    internal::v1::ListJobFilesRequest list;
    ASSIGN_OR_RETURN(const std::string target,
                     Locate(context, request.id(), *list.mutable_directory()));
    *list.mutable_request() = request;
    ASSIGN_OR_RETURN(response, Ask(target, &Source::Stub::ListJobFiles, list));
    return absl::OkStatus();
  }

  absl::Status Download(const grpc::ServerContext& context,
                        const v1::DownloadOutputRequest& request,
                        grpc::ServerWriter<google::api::HttpBody>& writer) {
    internal::v1::ReadJobFileRequest read;
    ASSIGN_OR_RETURN(const std::string target,
                     Locate(context, request.id(), *read.mutable_directory()));
    read.set_path(request.path());
    // Each has a thread and a piece of its own.
    const absl::Cleanup leave = [this] { --downloads_; };
    if (++downloads_ > kMaxDownloads) {
      return WithRetryHint(absl::ResourceExhaustedError(
          absl::StrCat("the server has ", kMaxDownloads,
                       " downloads open, which is its limit; try again later")));
    }
    while (true) {
      ASSIGN_OR_RETURN(const google::api::HttpBody piece,
                       Ask(target, &Source::Stub::ReadJobFile, read));
      // An empty file is one empty piece, which carries its content type.
      if (piece.data().empty() && read.offset() > 0) return absl::OkStatus();
      if (!writer.Write(piece)) return absl::CancelledError("the caller has left");
      if (piece.data().empty()) return absl::OkStatus();
      read.set_offset(read.offset() + std::ssize(piece.data()));
    }
  }

  // Returns the target.
  absl::StatusOr<std::string> Locate(const grpc::ServerContext& context, const std::string& id,
                                     internal::v1::JobDirectory& directory) {
    ASSIGN_OR_RETURN(const Caller caller, Identify(authenticator_, context));
    ASSIGN_OR_RETURN(const Record record, experiments_.Find(caller, id));
    directory = DirectoryOf(HomeOf(record));
    return record.target();
  }

  template <typename Request, typename Response>
  absl::StatusOr<Response> Ask(const std::string& target,
                               grpc::Status (Source::Stub::*method)(grpc::ClientContext*,
                                                                    const Request&, Response*),
                               const Request& request) {
    ASSIGN_OR_RETURN(auto* const submitter, submitters_.Of(target));
    absl::StatusOr<Response> response = Call(*submitter, method, request, kOutputTimeout);
    RETURN_IF_ERROR(ExplainAbsence(response.status(), target, "these files"));
    return response;
  }

  const Authenticator& authenticator_;
  Experiments& experiments_;
  Submitters<Source> submitters_;
  std::atomic<int> downloads_ = 0;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeOutputService(const Authenticator& authenticator,
                                                 Experiments& experiments,
                                                 const TargetLinks& targets) {
  return std::make_shared<OutputService>(authenticator, experiments, targets);
}

}  // namespace slipway::experiment
