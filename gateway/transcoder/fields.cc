#include "gateway/transcoder/fields.h"

#include <google/protobuf/field_mask.pb.h>
#include <google/protobuf/util/time_util.h>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/status_macros.h"

namespace slipway::gateway {
namespace {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptor;
using R = pb::Reflection;

absl::Status IsNot(absl::string_view what) {
  return absl::InvalidArgumentError(absl::StrCat("is not ", what));
}

// Stores values in one field of one message.
class Setter {
 public:
  Setter(pb::Message& message, const Field* field) : message_(message), field_(field) {}

  absl::Status Set(const std::string& text) {
    switch (field_->cpp_type()) {
      case Field::CPPTYPE_INT32:
        return Integer<int32_t>(text, &R::SetInt32, &R::AddInt32);
      case Field::CPPTYPE_UINT32:
        return Integer<uint32_t>(text, &R::SetUInt32, &R::AddUInt32);
      case Field::CPPTYPE_INT64:
        return Integer<int64_t>(text, &R::SetInt64, &R::AddInt64);
      case Field::CPPTYPE_UINT64:
        return Integer<uint64_t>(text, &R::SetUInt64, &R::AddUInt64);
      case Field::CPPTYPE_FLOAT:
        if (float value = 0; absl::SimpleAtof(text, &value)) {
          return Store(value, &R::SetFloat, &R::AddFloat);
        }
        return IsNot("a number");
      case Field::CPPTYPE_DOUBLE:
        if (double value = 0; absl::SimpleAtod(text, &value)) {
          return Store(value, &R::SetDouble, &R::AddDouble);
        }
        return IsNot("a number");
      case Field::CPPTYPE_BOOL:
        if (bool value = false; absl::SimpleAtob(text, &value)) {
          return Store(value, &R::SetBool, &R::AddBool);
        }
        return IsNot("true or false");
      case Field::CPPTYPE_ENUM:
        return Enum(text);
      case Field::CPPTYPE_STRING:
        return String(text);
      case Field::CPPTYPE_MESSAGE:
        break;
    }
    return WellKnown(text);
  }

 private:
  absl::Status Store(auto value, auto set, auto add) {
    (message_.GetReflection()->*(field_->is_repeated() ? add : set))(&message_, field_,
                                                                     std::move(value));
    return absl::OkStatus();
  }

  template <typename Number>
  absl::Status Integer(const std::string& text, auto set, auto add) {
    if (Number value = 0; absl::SimpleAtoi(text, &value)) return Store(value, set, add);
    return IsNot(absl::StrCat("a whole number from ", std::numeric_limits<Number>::min(), " to ",
                              std::numeric_limits<Number>::max()));
  }

  absl::Status Enum(const std::string& text) {
    const pb::EnumDescriptor& type = *field_->enum_type();
    int number = 0;
    const pb::EnumValueDescriptor* value = absl::SimpleAtoi(text, &number)
                                               ? type.FindValueByNumber(number)
                                               : type.FindValueByName(text);
    if (value != nullptr) return Store(value, &R::SetEnum, &R::AddEnum);
    std::string names;
    for (int index = 0; index < type.value_count(); ++index) {
      absl::StrAppend(&names, index == 0 ? "" : ", ", type.value(index)->name());
    }
    return IsNot(absl::StrCat("one of ", names));
  }

  absl::Status String(const std::string& text) {
    std::string bytes = text;
    if (field_->type() == Field::TYPE_BYTES && !absl::Base64Unescape(text, &bytes) &&
        !absl::WebSafeBase64Unescape(text, &bytes)) {
      return IsNot("base64");
    }
    return Store(bytes, &R::SetString, &R::AddString);
  }

  absl::Status WellKnown(const std::string& text) {
    if (!IsTextual(*field_)) return IsNot("a value for this field, which is a message");
    const R& reflection = *message_.GetReflection();
    pb::Message* value = field_->is_repeated() ? reflection.AddMessage(&message_, field_)
                                               : reflection.MutableMessage(&message_, field_);
    if (auto* time = pb::DynamicCastToGenerated<pb::Timestamp>(value)) {
      if (!pb::util::TimeUtil::FromString(text, time)) return IsNot("an RFC 3339 time");
    } else if (auto* duration = pb::DynamicCastToGenerated<pb::Duration>(value)) {
      if (!pb::util::TimeUtil::FromString(text, duration)) return IsNot("a duration such as 1.5s");
    } else if (auto* mask = pb::DynamicCastToGenerated<pb::FieldMask>(value)) {
      // Left as spelled: a path may hold the key of a map, which only the service can tell.
      for (const absl::string_view path : absl::StrSplit(text, ',', absl::SkipEmpty())) {
        mask->add_paths(std::string(path));
      }
    }
    return absl::OkStatus();
  }

  pb::Message& message_;
  const Field* const field_;
};

pb::Message& HolderOfLast(pb::Message& message, const FieldPath& path) {
  pb::Message* holder = &message;
  for (size_t depth = 0; depth + 1 < path.size(); ++depth) {
    holder = holder->GetReflection()->MutableMessage(holder, path[depth]);
  }
  return *holder;
}

}  // namespace

const Field* FindField(const pb::Descriptor& type, absl::string_view name) {
  for (int index = 0; index < type.field_count(); ++index) {
    const Field* field = type.field(index);
    if (field->name() == name || field->json_name() == name) return field;
  }
  return nullptr;
}

FieldPath ResolvePath(const pb::Descriptor& type, absl::string_view names) {
  FieldPath path;
  const pb::Descriptor* holder = &type;
  for (const absl::string_view name : absl::StrSplit(names, '.')) {
    const Field* field = holder == nullptr ? nullptr : FindField(*holder, name);
    if (field == nullptr) return {};
    path.push_back(field);
    holder = field->is_repeated() ? nullptr : field->message_type();
  }
  return path;
}

bool IsTextual(const Field& field) {
  const pb::Descriptor* type = field.message_type();
  return type == nullptr || type == pb::Timestamp::descriptor() ||
         type == pb::Duration::descriptor() || type == pb::FieldMask::descriptor();
}

absl::Status SetField(pb::Message& message, const FieldPath& path, const std::string& text) {
  return Setter(HolderOfLast(message, path), path.back()).Set(text);
}

absl::Status SetEntry(pb::Message& message, const FieldPath& path, const std::string& key,
                      const std::string& text) {
  pb::Message& holder = HolderOfLast(message, path);
  pb::Message& entry = *holder.GetReflection()->AddMessage(&holder, path.back());
  RETURN_IF_ERROR(Setter(entry, entry.GetDescriptor()->map_key()).Set(key));
  return Setter(entry, entry.GetDescriptor()->map_value()).Set(text);
}

pb::Message* NewMessage(const pb::Descriptor& type, pb::Arena* arena) {
  return pb::MessageFactory::generated_factory()->GetPrototype(&type)->New(arena);
}

std::unique_ptr<pb::Message> NewMessage(const pb::Descriptor& type) {
  return std::unique_ptr<pb::Message>(NewMessage(type, nullptr));
}

}  // namespace slipway::gateway
