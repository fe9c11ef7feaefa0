#include "gateway/transcoder/stream_cursor.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"

namespace slipway::gateway {
namespace {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptor;

// Half of what the head of a request may have.
constexpr size_t kMaxIdBytes = 16 << 10;

// The field of `type` that has the name and type of `field`, if that is a string or an integer.
const Field* TwinIn(const pb::Descriptor& type, const Field& field) {
  const Field* twin = type.FindFieldByName(field.name());
  const bool fits = twin != nullptr && twin->type() == field.type() && !twin->is_repeated() &&
                    !field.is_repeated();
  const bool plain = field.type() == Field::TYPE_STRING || field.type() == Field::TYPE_INT32 ||
                     field.type() == Field::TYPE_UINT64;
  return fits && plain ? twin : nullptr;
}

bool HasAllFieldsOf(const pb::Descriptor& type, const pb::Descriptor& part) {
  for (int index = 0; index < part.field_count(); ++index) {
    if (TwinIn(type, *part.field(index)) == nullptr) return false;
  }
  return part.field_count() > 0;
}

void CopyTwin(const pb::Message& from, const Field* field, pb::Message& to) {
  const Field* twin = TwinIn(*from.GetDescriptor(), *field);
  const pb::Reflection& source = *from.GetReflection();
  if (field->type() == Field::TYPE_STRING) {
    to.GetReflection()->SetString(&to, field, source.GetString(from, twin));
  } else if (field->type() == Field::TYPE_INT32) {
    to.GetReflection()->SetInt32(&to, field, source.GetInt32(from, twin));
  } else {
    to.GetReflection()->SetUInt64(&to, field, source.GetUInt64(from, twin));
  }
}

}  // namespace

StreamCursor::StreamCursor(const pb::MethodDescriptor& rpc) : request_type_(*rpc.input_type()) {
  const pb::Descriptor& response = *rpc.output_type();
  for (int index = 0; index < response.field_count(); ++index) {
    const Field* field = response.field(index);
    const Field* after = request_type_.FindFieldByName("after_" + field->name());
    if (after != nullptr && after->type() == Field::TYPE_UINT64 && field->type() == after->type() &&
        !field->is_repeated()) {
      after_ = after;
      counter_ = field;
      return;
    }
  }
  const Field* after = request_type_.FindFieldByName("after");
  if (after == nullptr || !after->is_repeated() || after->message_type() == nullptr ||
      !HasAllFieldsOf(response, *after->message_type())) {
    return;
  }
  after_ = after;
  for (int index = 0; index < request_type_.field_count(); ++index) {
    const Field& field = *request_type_.field(index);
    if (TwinIn(response, field) && !TwinIn(*after->message_type(), field))
      pinned_.push_back(&field);
  }
}

absl::Status StreamCursor::Resume(const std::string& id, pb::Message& request) {
  absl::Status foreign = absl::InvalidArgumentError(absl::StrCat(
      "header Last-Event-ID: \"", Abridge(id, 100), "\" is not the id of an event of this stream"));
  if (!resumable()) return foreign;
  if (counter_ != nullptr) return SetField(request, {after_}, id).ok() ? absl::OkStatus() : foreign;

  const std::unique_ptr<pb::Message> saved = NewMessage(request_type_);
  const pb::Reflection& reflection = *saved->GetReflection();
  std::string bytes;
  if (!absl::WebSafeBase64Unescape(id, &bytes) || !saved->ParseFromString(bytes) ||
      reflection.FieldSize(*saved, after_) == 0) {
    return foreign;
  }
  for (const Field* field : pinned_) CopyTwin(*saved, field, request);
  for (int index = 0; index < reflection.FieldSize(*saved, after_); ++index) {
    const pb::Message& position = reflection.GetRepeatedMessage(*saved, after_, index);
    reflection.AddMessage(&request, after_)->CopyFrom(position);
    Note(position);
  }
  return absl::OkStatus();
}

std::string StreamCursor::Advance(const pb::Message& response) {
  if (counter_ != nullptr) {
    return absl::StrCat(response.GetReflection()->GetUInt64(response, counter_));
  }
  if (!resumable() || outgrown_) return "";
  Note(response);
  const std::unique_ptr<pb::Message> saved = NewMessage(request_type_);
  for (const Field* field : pinned_) CopyTwin(response, field, *saved);
  for (const auto& [part, position] : positions_) {
    saved->GetReflection()->AddMessage(saved.get(), after_)->CopyFrom(*position);
  }
  const std::string id = absl::WebSafeBase64Escape(saved->SerializeAsString());
  outgrown_ = id.size() > kMaxIdBytes;
  return outgrown_ ? "" : id;
}

void StreamCursor::Note(const pb::Message& position) {
  const pb::Descriptor& type = *after_->message_type();
  std::unique_ptr<pb::Message> copy = NewMessage(type);
  const int last = type.field_count() - 1;
  for (int index = 0; index < last; ++index) CopyTwin(position, type.field(index), *copy);
  const std::string part = copy->SerializeAsString();
  CopyTwin(position, type.field(last), *copy);
  positions_[part] = std::move(copy);
}

}  // namespace slipway::gateway
