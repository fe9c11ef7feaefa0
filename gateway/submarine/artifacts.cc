#include "gateway/submarine/artifacts.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gateway/submarine/envelope.h"
#include "slipway/v1/output_service.pb.h"

namespace slipway::gateway::submarine {
namespace {

// The answer is built in memory, and Submarine's route has no pages.
constexpr size_t kMaxEntries = 100'000;

void ReadPages(const std::shared_ptr<Exchange>& exchange, const ExperimentCalls& calls,
               v1::ListOutputsRequest request, std::vector<std::string> entries) {
  const auto& rpc = *request.GetDescriptor()
                         ->file()
                         ->FindServiceByName("OutputService")
                         ->FindMethodByName("ListOutputs");
  CallFor(
      *exchange, calls.services, MakeCall(rpc, request, calls.options),
      [exchange, calls, request, entries = std::move(entries)](const Reply& reply) mutable {
        v1::ListOutputsResponse page;
        const absl::Status status = Unpack(reply, page);
        if (!status.ok() && !absl::IsNotFound(status) && !absl::IsFailedPrecondition(status)) {
          return exchange->Respond(Failure(status));
        }
        for (const v1::Output& output : page.outputs()) {
          const size_t slash = output.path().find('/');
          const size_t length = slash == std::string::npos ? slash : slash + 1;
          std::string entry =
              Quoted(absl::StrCat(page.location(), "/", output.path().substr(0, length)));
          if (entries.empty() || entries.back() != entry) entries.push_back(std::move(entry));
        }
        if (entries.size() > kMaxEntries) {
          return exchange->Respond(Failure(absl::ResourceExhaustedError(absl::StrCat(
              "there are more than ", kMaxEntries, " artifacts; list them through /v1"))));
        }
        if (page.next_page_token().empty()) {
          return exchange->Respond(Success(absl::StrCat("[", absl::StrJoin(entries, ","), "]")));
        }
        request.set_page_token(page.next_page_token());
        ReadPages(exchange, calls, std::move(request), std::move(entries));
      });
}

}  // namespace

void AnswerWithArtifacts(const std::shared_ptr<Exchange>& exchange, const ExperimentCalls& calls,
                         const std::string& id) {
  v1::ListOutputsRequest request;
  request.set_id(id);
  ReadPages(exchange, calls, std::move(request), {});
}

}  // namespace slipway::gateway::submarine
