#include "common/server/audit_entry.h"

#include <utility>

#include "common/base/audit_log.h"
#include "common/base/text.h"
#include "slipway/v1/experiment.pb.h"

namespace slipway {
namespace {

using google::protobuf::FieldDescriptor;

constexpr size_t kMaxAuditedNameBytes = 100;

const FieldDescriptor* FieldOf(const google::protobuf::Message& message, const char* name,
                               FieldDescriptor::Type type) {
  const FieldDescriptor* field = message.GetDescriptor()->FindFieldByName(name);
  return field != nullptr && field->type() == type && !field->is_repeated() ? field : nullptr;
}

// An experiment goes by its id, a queue by its namespace, and all else by its name.
std::string ResourceOf(const google::protobuf::Message& message) {
  for (const char* name : {"id", "name", "namespace"}) {
    if (const FieldDescriptor* field = FieldOf(message, name, FieldDescriptor::TYPE_STRING)) {
      return Abridge(message.GetReflection()->GetString(message, field), kMaxAuditedNameBytes);
    }
  }
  return "";
}

}  // namespace

std::optional<AuditEntry> AuditEntry::Of(absl::string_view rpc,
                                         const google::protobuf::Message* request) {
  AuditEntry entry;
  entry.rpc_ = rpc;
  if (request == nullptr) return entry;
  const FieldDescriptor* dry_run = FieldOf(*request, "validate_only", FieldDescriptor::TYPE_BOOL);
  if (dry_run != nullptr && request->GetReflection()->GetBool(*request, dry_run)) {
    return std::nullopt;
  }
  entry.resource_ = ResourceOf(*request);
  return entry;
}

void AuditEntry::NoteResponse(const google::protobuf::Message* response) {
  if (response == nullptr) return;
  if (std::string made = ResourceOf(*response); !made.empty() && made != resource_) {
    source_ = std::exchange(resource_, std::move(made));
  }
  if (const auto* experiment = google::protobuf::DynamicCastToGenerated<v1::Experiment>(response)) {
    name_space_ = experiment->spec().meta().namespace_();
  }
}

void AuditEntry::Write(const std::string& user, const absl::Status& outcome,
                       const std::string& request_id) const {
  // Other errors may quote the spec.
  const bool is_refusal = absl::IsPermissionDenied(outcome) || absl::IsResourceExhausted(outcome);
  log::Audit({{"user", user},
              {"action", rpc_.substr(rpc_.find('/') + 1)},
              {"resource", resource_},
              {"namespace", name_space_},
              {"source", source_},
              {"outcome", absl::StatusCodeToString(outcome.code())},
              {"reason", is_refusal ? outcome.message() : ""},
              {"request_id", request_id}});
}

}  // namespace slipway
