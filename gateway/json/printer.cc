#include "gateway/json/printer.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <vector>

#include "absl/strings/cord.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "google/rpc/error_details.pb.h"
#include "google/rpc/status.pb.h"

namespace slipway::gateway {
namespace {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptor;

class Printer {
 public:
  Printer(Unpopulated unpopulated, std::string& out) : unpopulated_(unpopulated), out_(out) {}

  void Message(const pb::Message& message) {
    const pb::Descriptor& type = *message.GetDescriptor();
    if (type.well_known_type() != pb::Descriptor::WELLKNOWNTYPE_UNSPECIFIED) {
      return WellKnown(message);
    }
    const pb::Reflection& reflection = *message.GetReflection();
    out_ += '{';
    for (int index = 0; index < type.field_count(); ++index) {
      const Field* field = type.field(index);
      const bool populated = field->is_repeated() ? reflection.FieldSize(message, field) > 0
                                                  : reflection.HasField(message, field);
      if (!populated && (unpopulated_ == Unpopulated::kOmit || field->containing_oneof())) continue;
      Separate();
      out_ += '"';
      out_ += field->json_name();
      out_ += "\":";
      if (field->is_map()) {
        Map(message, field, populated);
      } else if (field->is_repeated()) {
        List(message, field);
      } else if (!populated && field->message_type() != nullptr) {
        out_ += "null";
      } else {
        Value(message, field, kSingular);
      }
    }
    out_ += '}';
  }

 private:
  static constexpr int kSingular = -1;

  void Separate() {
    if (out_.back() != '{' && out_.back() != '[') out_ += ',';
  }

  void String(absl::string_view text) {
    out_ += '"';
    AppendEscaped(text, out_);
    out_ += '"';
  }

  template <typename Number>
  void Real(Number number) {
    if (std::isnan(number)) return String("NaN");
    if (std::isinf(number)) return String(number > 0 ? "Infinity" : "-Infinity");
    char digits[32];
    out_.append(digits, std::to_chars(digits, std::end(digits), number).ptr);
  }

  void WellKnown(const pb::Message& message) {
    if (const auto* time = pb::DynamicCastToGenerated<pb::Timestamp>(&message)) {
      return String(pb::util::TimeUtil::ToString(*time));
    }
    if (const auto* duration = pb::DynamicCastToGenerated<pb::Duration>(&message)) {
      return String(pb::util::TimeUtil::ToString(*duration));
    }
    pb::util::JsonPrintOptions options;
    options.always_print_primitive_fields = unpopulated_ == Unpopulated::kWrite;
    std::string json;
    out_ += pb::util::MessageToJsonString(message, &json, options).ok() ? json : "null";
  }

  void List(const pb::Message& message, const Field* field) {
    out_ += '[';
    const int size = message.GetReflection()->FieldSize(message, field);
    for (int index = 0; index < size; ++index) {
      Separate();
      Value(message, field, index);
    }
    out_ += ']';
  }

  void Map(const pb::Message& message, const Field* field, bool populated) {
    const pb::Reflection& reflection = *message.GetReflection();
    std::vector<std::pair<std::string, const pb::Message*>> entries(
        populated ? reflection.FieldSize(message, field) : 0);
    int index = 0;
    for (auto& [key, entry] : entries) {
      entry = &reflection.GetRepeatedMessage(message, field, index++);
      Printer(unpopulated_, key).Value(*entry, field->message_type()->map_key(), kSingular);
      if (key.front() != '"') key = absl::StrCat("\"", key, "\"");
    }
    std::ranges::sort(entries);
    out_ += '{';
    for (const auto& [key, entry] : entries) {
      Separate();
      absl::StrAppend(&out_, key, ":");
      Value(*entry, field->message_type()->map_value(), kSingular);
    }
    out_ += '}';
  }

  void Value(const pb::Message& message, const Field* field, int index) {
    const pb::Reflection& reflection = *message.GetReflection();
    std::string scratch;
    const auto get = [&](auto singular, auto repeated, auto... more) -> decltype(auto) {
      return index == kSingular ? (reflection.*singular)(message, field, more...)
                                : (reflection.*repeated)(message, field, index, more...);
    };
    using R = pb::Reflection;
    switch (field->cpp_type()) {
      case Field::CPPTYPE_INT32:
        return absl::StrAppend(&out_, get(&R::GetInt32, &R::GetRepeatedInt32));
      case Field::CPPTYPE_UINT32:
        return absl::StrAppend(&out_, get(&R::GetUInt32, &R::GetRepeatedUInt32));
      case Field::CPPTYPE_INT64:
        return absl::StrAppend(&out_, "\"", get(&R::GetInt64, &R::GetRepeatedInt64), "\"");
      case Field::CPPTYPE_UINT64:
        return absl::StrAppend(&out_, "\"", get(&R::GetUInt64, &R::GetRepeatedUInt64), "\"");
      case Field::CPPTYPE_FLOAT:
        return Real(get(&R::GetFloat, &R::GetRepeatedFloat));
      case Field::CPPTYPE_DOUBLE:
        return Real(get(&R::GetDouble, &R::GetRepeatedDouble));
      case Field::CPPTYPE_BOOL:
        return absl::StrAppend(&out_, get(&R::GetBool, &R::GetRepeatedBool) ? "true" : "false");
      case Field::CPPTYPE_ENUM: {
        const int number = get(&R::GetEnumValue, &R::GetRepeatedEnumValue);
        const pb::EnumValueDescriptor* value = field->enum_type()->FindValueByNumber(number);
        return value != nullptr ? String(value->name()) : absl::StrAppend(&out_, number);
      }
      case Field::CPPTYPE_STRING: {
        const std::string& bytes =
            get(&R::GetStringReference, &R::GetRepeatedStringReference, &scratch);
        if (field->type() == Field::TYPE_BYTES) return String(absl::Base64Escape(bytes));
        return String(bytes);
      }
      case Field::CPPTYPE_MESSAGE:
        return Message(index == kSingular ? reflection.GetMessage(message, field)
                                          : reflection.GetRepeatedMessage(message, field, index));
    }
  }

  const Unpopulated unpopulated_;
  std::string& out_;
};

}  // namespace

void AppendJson(const pb::Message& message, Unpopulated unpopulated, std::string& out) {
  Printer(unpopulated, out).Message(message);
}

void AppendJson(const absl::Status& status, std::string& out) {
  // Nothing else names the types of details, so the linker would leave them out.
  pb::LinkMessageReflection<google::rpc::BadRequest>();
  google::rpc::Status proto;
  proto.set_code(status.raw_code());
  proto.set_message(ToUtf8(status.message()));
  status.ForEachPayload([&proto](absl::string_view type_url, const absl::Cord& payload) {
    pb::Any& detail = *proto.add_details();
    detail.set_type_url(std::string(type_url));
    detail.set_value(std::string(payload));
  });
  AppendJson(proto, Unpopulated::kWrite, out);
}

void AppendEscaped(absl::string_view text, std::string& out) {
  const auto needs_escape = [](unsigned char byte) {
    return byte < ' ' || byte == '"' || byte == '\\';
  };
  for (const char* plain = text.begin(); plain != text.end();) {
    const char* special = std::find_if(plain, text.end(), needs_escape);
    out.append(plain, special);
    if (special == text.end()) break;
    if (const size_t known = absl::string_view("\"\\\n\r\t").find(*special); known < 5) {
      out += '\\';
      out += "\"\\nrt"[known];
    } else {
      absl::StrAppend(&out, "\\u", absl::Hex(*special, absl::kZeroPad4));
    }
    plain = special + 1;
  }
}

}  // namespace slipway::gateway
