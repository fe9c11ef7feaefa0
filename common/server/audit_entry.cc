#include "common/server/audit_entry.h"

#include <utility>

#include "common/base/audit_log.h"
#include "common/base/text.h"
#include "slipway/v1/experiment_service.pb.h"

namespace slipway {
namespace {

using google::protobuf::FieldDescriptor;

constexpr size_t kMaxAuditedNameBytes = 100;

const FieldDescriptor* FieldOf(const google::protobuf::Message& message, const char* name,
                               FieldDescriptor::Type type) {
  const FieldDescriptor* field = message.GetDescriptor()->FindFieldByName(name);
  return field != nullptr && field->type() == type && !field->is_repeated() ? field : nullptr;
}

// The first of these fields that the message has.
std::string AuditedText(const google::protobuf::Message& message,
                        std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const FieldDescriptor* field = FieldOf(message, name, FieldDescriptor::TYPE_STRING)) {
      return Abridge(message.GetReflection()->GetString(message, field), kMaxAuditedNameBytes);
    }
  }
  return "";
}

}  // namespace

// An experiment goes by its id, a queue by its namespace, and all else by its name.
AuditEntry::Resource AuditEntry::ResourceOf(const google::protobuf::Message& message) {
  if (const auto* experiment = google::protobuf::DynamicCastToGenerated<v1::Experiment>(&message)) {
    return {experiment->id(), experiment->spec().meta().namespace_()};
  }
  return {AuditedText(message, {"id", "name", "namespace"}), AuditedText(message, {"namespace"})};
}

std::optional<AuditEntry> AuditEntry::Of(absl::string_view rpc,
                                         const google::protobuf::Message* request) {
  AuditEntry entry;
  entry.rpc_ = rpc;
  if (request == nullptr) return entry;
  const FieldDescriptor* dry_run = FieldOf(*request, "validate_only", FieldDescriptor::TYPE_BOOL);
  if (dry_run != nullptr && request->GetReflection()->GetBool(*request, dry_run)) {
    return std::nullopt;
  }
  entry.resources_ = {ResourceOf(*request)};
  return entry;
}

void AuditEntry::NoteResponse(const google::protobuf::Message* response) {
  if (response == nullptr) return;
  if (const auto* batch = google::protobuf::DynamicCastToGenerated<v1::ExperimentBatch>(response)) {
    resources_.clear();
    for (const v1::Experiment& one : batch->experiments()) resources_.push_back(ResourceOf(one));
  } else if (Resource made = ResourceOf(*response); !made.name.empty()) {
    if (made.name != resources_.front().name) source_ = resources_.front().name;
    resources_ = {std::move(made)};
  }
}

void AuditEntry::Write(const std::string& user, const absl::Status& outcome,
                       const Trace& trace) const {
  // Other errors may quote the spec.
  const bool is_refusal = absl::IsPermissionDenied(outcome) || absl::IsResourceExhausted(outcome);
  for (const Resource& resource : resources_) {
    log::Audit({{"user", user},
                {"action", rpc_.substr(rpc_.find('/') + 1)},
                {"resource", resource.name},
                {"namespace", resource.name_space},
                {"source", source_},
                {"outcome", absl::StatusCodeToString(outcome.code())},
                {"reason", is_refusal ? outcome.message() : ""},
                {"request_id", trace.request_id},
                {"trace_id", trace.context.trace_id()}});
  }
}

}  // namespace slipway
