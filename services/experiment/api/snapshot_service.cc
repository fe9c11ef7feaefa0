#include "services/experiment/api/snapshot_service.h"

#include "common/base/status_macros.h"
#include "services/experiment/api/serve.h"
#include "services/experiment/api/snapshot_inspection.h"
#include "slipway/v1/snapshot_service.grpc.pb.h"

namespace slipway::experiment {
namespace {

class SnapshotService : public v1::SnapshotService::Service {
 public:
  SnapshotService(const Authenticator& authenticator, ArchiveStore& store)
      : authenticator_(authenticator), store_(store) {}

  grpc::Status UploadSnapshot(grpc::ServerContext* context,
                              const v1::UploadSnapshotRequest* request,
                              v1::Snapshot* response) override {
    return Serve(authenticator_, *this, &SnapshotService::Upload, *context, *request, *response);
  }

 private:
  absl::StatusOr<v1::Snapshot> Upload(const Caller& caller,
                                      const v1::UploadSnapshotRequest& request) {
    ASSIGN_OR_RETURN(v1::Snapshot snapshot, InspectArchive(request.archive()));
    RETURN_IF_ERROR(store_.PutSnapshot(snapshot.id(), caller.user, request.archive()));
    return snapshot;
  }

  const Authenticator& authenticator_;
  ArchiveStore& store_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeSnapshotService(const Authenticator& authenticator,
                                                   ArchiveStore& store) {
  return std::make_shared<SnapshotService>(authenticator, store);
}

}  // namespace slipway::experiment
