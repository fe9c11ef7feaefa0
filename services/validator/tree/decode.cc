#include <google/protobuf/descriptor.h>
#include <google/protobuf/duration.pb.h>
#include <google/protobuf/message.h>

#include <charconv>
#include <cmath>
#include <limits>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "common/base/text.h"
#include "common/base/wording.h"
#include "services/validator/tree/schema.h"

namespace slipway::validator {
namespace {

using google::protobuf::Duration;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

bool IsDuration(const FieldDescriptor& field) {
  return field.message_type() == Duration::descriptor();
}

absl::string_view Expected(const FieldDescriptor& field) {
  if (IsDuration(field)) return "a duration such as 500ms, 10s or 2m";
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return "a mapping of fields";
    case FieldDescriptor::CPPTYPE_INT32:
      return "a whole number";
    case FieldDescriptor::CPPTYPE_BOOL:
      return "true or false";
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return "a number";
    default:
      return field.name() == "cmd" ? "one string, or use \"command\" for a list of arguments"
                                   : "text, in quotes if it starts with { or [ or holds \": \"";
  }
}

// A top-level key that is there only for aliases to refer to.
bool HoldsAnchors(const Node& entry, const UnknownField& unknown) {
  return absl::StartsWith(entry.key, "x-") || (entry.anchored && unknown.meant.empty());
}

class Decoder {
 public:
  explicit Decoder(Report& report) : report_(report) {}

  void ReadMessage(const Node& node, const std::string& path, Message& message) {
    std::set<const FieldDescriptor*> seen;
    std::set<std::string> misspelt;
    for (const Node& entry : node.children) {
      const FieldDescriptor* field = FindField(*message.GetDescriptor(), entry.key);
      if (field == nullptr) {
        UnknownField unknown = DescribeUnknownField(*message.GetDescriptor(), entry.key);
        if (path.empty() && HoldsAnchors(entry, unknown)) continue;
        report_.Refuse(Path(path, entry.key), std::move(unknown.description), entry.place);
        if (!unknown.meant.empty()) misspelt.insert(std::move(unknown.meant));
        continue;
      }
      const std::string field_path = Path(path, field->json_name());
      if (!seen.insert(field).second) {
        report_.Refuse(field_path, absl::StrCat("is also given as ", field->name(), "; keep one"),
                       entry.place);
        continue;
      }
      report_.Locate(field_path, entry.place);
      if (!entry.is_null()) ReadField(entry, field_path, *field, message);
    }
    for (const std::string& name : misspelt) {
      if (node.Find(name) == nullptr) report_.MarkUnread(Path(path, name));
    }
  }

 private:
  void Unreadable(const std::string& path, std::string description) {
    report_.Refuse(path, std::move(description));
    report_.MarkUnread(path);
  }

  void WrongKind(const Node& node, const std::string& path, absl::string_view expected) {
    Unreadable(path, absl::StrCat("is ", KindWords(node), "; write ", expected));
  }

  void ReadField(const Node& node, const std::string& path, const FieldDescriptor& field,
                 Message& message) {
    if (!field.is_repeated()) return ReadValue(node, path, field, message);
    // Lua, PHP and PowerShell cannot tell an empty list from an empty mapping.
    if (node.children.empty() && node.text.empty()) return;
    if (field.is_map()) return ReadMap(node, path, field, message);
    if (!node.is_list()) {
      return WrongKind(node, path,
                       field.name() == "command"
                           ? "a list of arguments, or use \"cmd\" for a line of shell"
                           : "a list, such as [a, b]");
    }
    int index = 0;
    for (const Node& item : node.children) {
      const std::string item_path = Path(path, index++);
      report_.Locate(item_path, item.place);
      ReadValue(item, item_path, field, message);
    }
  }

  void ReadMap(const Node& node, const std::string& path, const FieldDescriptor& field,
               Message& message) {
    if (!node.is_map())
      return WrongKind(node, path, "a mapping, with a line \"name: value\" for each entry");
    const FieldDescriptor& value = *field.message_type()->map_value();
    for (const Node& entry : node.children) {
      const std::string entry_path = Path(path, entry.key);
      report_.Locate(entry_path, entry.place);
      if (!IsUtf8(entry.key)) {
        Unreadable(entry_path, "has a name that is not UTF-8 text");
      } else if (entry.is_null()) {
        report_.Warn(entry_path,
                     absl::StrCat("has no value, so it is left out; write ",
                                  value.message_type() != nullptr ? "{}" : "\"\"", " to keep it"));
      } else {
        Message& pair = *message.GetReflection()->AddMessage(&message, &field);
        pair.GetReflection()->SetString(&pair, field.message_type()->map_key(), entry.key);
        ReadValue(entry, entry_path, value, pair);
      }
    }
  }

  // Sets a single field, or adds to a repeated one. An item that cannot be read is still added, so
  // that those after it keep their indexes.
  void ReadValue(const Node& node, const std::string& path, const FieldDescriptor& field,
                 Message& message) {
    const auto& reflection = *message.GetReflection();
    if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
      const std::string text = ReadString(node, path, field);
      return field.is_repeated() ? reflection.AddString(&message, &field, text)
                                 : reflection.SetString(&message, &field, text);
    }
    if (field.cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE && !IsDuration(field)) {
      Message& part = *(field.is_repeated() ? reflection.AddMessage(&message, &field)
                                            : reflection.MutableMessage(&message, &field));
      return node.is_map() ? ReadMessage(node, path, part) : WrongKind(node, path, Expected(field));
    }
    if (!node.is_scalar()) return WrongKind(node, path, Expected(field));
    if (!(IsDuration(field) ? SetDuration : SetNumber)(node.text, field, message)) {
      Unreadable(path, absl::StrCat("is ", Quote(node.text), "; write ", Expected(field),
                                    field.cpp_type() == FieldDescriptor::CPPTYPE_INT32 &&
                                            absl::EndsWith(field.name(), "_seconds")
                                        ? " of seconds"
                                        : ""));
    }
  }

  std::string ReadString(const Node& node, const std::string& path, const FieldDescriptor& field) {
    if (!node.is_scalar()) {
      WrongKind(node, path, node.is_null() ? "text, in quotes" : Expected(field));
    } else if (!IsUtf8(node.text)) {
      Unreadable(path, "is not UTF-8 text");
    } else {
      return node.text;
    }
    return "";
  }

  static bool SetDuration(const std::string& text, const FieldDescriptor& field, Message& message) {
    absl::Duration duration;
    if (!absl::ParseDuration(text, &duration) || absl::AbsDuration(duration) > absl::Hours(1e6)) {
      return false;
    }
    Duration value;
    value.set_seconds(absl::IDivDuration(duration, absl::Seconds(1), &duration));
    value.set_nanos(static_cast<int32_t>(absl::ToInt64Nanoseconds(duration)));
    message.GetReflection()->MutableMessage(&message, &field)->CopyFrom(value);
    return true;
  }

  // A whole number may come as "2" or 2.0, as some JSON writers give it.
  static bool SetNumber(const std::string& text, const FieldDescriptor& field, Message& message) {
    if (field.cpp_type() == FieldDescriptor::CPPTYPE_BOOL) {
      bool truth = false;
      if (!absl::SimpleAtob(text, &truth)) return false;
      message.GetReflection()->SetBool(&message, &field, truth);
      return true;
    }
    // A file's mode is written in octal, as kubectl reads it.
    if (int mode = 0; field.name() == "default_mode" && text.starts_with('0')) {
      const char* const end = text.data() + text.size();
      if (std::from_chars(text.data() + (text.starts_with("0o") ? 2 : 0), end, mode, 8).ptr != end)
        return false;
      message.GetReflection()->SetInt32(&message, &field, mode);
      return true;
    }
    double number = 0;
    if (!absl::SimpleAtod(text, &number) || !std::isfinite(number)) return false;
    if (field.cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE) {
      message.GetReflection()->SetDouble(&message, &field, number);
      return true;
    }
    if (number != std::trunc(number) || std::abs(number) > std::numeric_limits<int32_t>::max()) {
      return false;
    }
    message.GetReflection()->SetInt32(&message, &field, static_cast<int32_t>(number));
    return true;
  }

  Report& report_;
};

}  // namespace

void Decode(const Node& node, Message& message, Report& report) {
  report.Locate("", node.place);
  Decoder(report).ReadMessage(node, "", message);
}

}  // namespace slipway::validator
