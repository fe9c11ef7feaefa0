#include "gateway/transcoder/request_reader.h"

#include <google/protobuf/field_mask.pb.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/wrappers.pb.h>

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/base/wording.h"
#include "common/spec/violations.h"
#include "gateway/http/url.h"
#include "gateway/json/members.h"
#include "gateway/json/printer.h"

namespace slipway::gateway {
namespace {

namespace pb = google::protobuf;

absl::Status BadValue(absl::string_view name, absl::string_view text, const absl::Status& status) {
  if (status.ok()) return status;
  return BadRequest(name, absl::StrCat("\"", Abridge(text, 100), "\" ", status.message()));
}

// `path` ends in `name`, which `type` lacks.
absl::Status NoSuchField(const pb::Descriptor& type, absl::string_view path,
                         absl::string_view name) {
  std::vector<absl::string_view> names;
  names.reserve(type.field_count());
  for (int index = 0; index < type.field_count(); ++index)
    names.push_back(type.field(index)->json_name());
  // Kubernetes' word for it.
  if (Nearest(name, {"dryRun"}) && FindField(type, "validateOnly") != nullptr)
    name = "validateOnly";
  return BadRequest(Excerpt(path), absl::StrCat("is not a field of this call",
                                                names.empty() ? "" : "; " + Suggest(name, names)));
}

absl::Status NoSuchParameter(const pb::Descriptor& request, absl::string_view names) {
  const pb::Descriptor* holder = &request;
  for (const absl::string_view name : absl::StrSplit(names, '.')) {
    const pb::FieldDescriptor* field = FindField(*holder, name);
    if (field == nullptr) return NoSuchField(*holder, names, name);
    if (field->is_repeated() || field->message_type() == nullptr) break;
    holder = field->message_type();
  }
  return BadRequest(Excerpt(names), "goes into a field that has none; for a map, write NAME[KEY]");
}

// Protobuf finds the rest, in lists and maps, but suggests nothing.
absl::Status RequireKnownKeys(const pb::FieldDescriptor& field, const std::string& path,
                              absl::string_view value) {
  const pb::Descriptor* type = field.message_type();
  if (type == nullptr || field.is_repeated() || value.front() != '{' ||
      type->file()->package() == "google.protobuf") {
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const std::vector<JsonMember> members, SplitJsonObject(value));
  for (const JsonMember& member : members) {
    const std::string inner_path = absl::StrCat(path, ".", member.key);
    const pb::FieldDescriptor* inner = FindField(*type, member.key);
    if (inner == nullptr) return NoSuchField(*type, inner_path, member.key);
    RETURN_IF_ERROR(RequireKnownKeys(*inner, inner_path, member.value));
  }
  return absl::OkStatus();
}

absl::Status ReadQuery(absl::string_view query, UnknownFields unknown, pb::Message& message) {
  ASSIGN_OR_RETURN(const Fields parameters, ParseQuery(query));
  std::set<FieldPath> seen;
  for (const auto& [name, text] : parameters) {
    const size_t bracket = name.find('[');
    const FieldPath path = ResolvePath(*message.GetDescriptor(), name.substr(0, bracket));
    if (path.empty() && unknown == UnknownFields::kIgnore) continue;
    if (path.empty()) return NoSuchParameter(*message.GetDescriptor(), name.substr(0, bracket));
    if (bracket != std::string::npos && path.back()->is_map() && name.back() == ']') {
      const std::string key = name.substr(bracket + 1, name.size() - bracket - 2);
      RETURN_IF_ERROR(BadValue(name, text, SetEntry(message, path, key, text)));
      continue;
    }
    if (!path.back()->is_repeated() && !seen.insert(path).second) {
      return BadRequest(name, "is given twice in the query, but takes one value");
    }
    RETURN_IF_ERROR(BadValue(name, text, SetField(message, path, text)));
  }
  return absl::OkStatus();
}

absl::Status ParseJson(const pb::FieldDescriptor& field, const std::string& json,
                       pb::Message& message) {
  const pb::util::Status status = pb::util::JsonStringToMessage(json, &message);
  if (status.ok()) return absl::OkStatus();
  const std::string problem(status.message());
  return BadRequest(field.json_name(), problem.substr(0, problem.find('\n')));
}

// Protobuf refuses a number or a boolean in a map of strings, where people do write them.
absl::StatusOr<std::string> QuoteScalars(absl::string_view object) {
  ASSIGN_OR_RETURN(const std::vector<JsonMember> members, SplitJsonObject(object));
  std::string json;
  for (const auto& [key, value, size] : members) {
    if (value == "null") continue;
    json += json.empty() ? "\"" : ",\"";
    AppendEscaped(key, json);
    double number = 0;
    const bool is_bare = value == "true" || value == "false" || absl::SimpleAtod(value, &number);
    absl::StrAppend(&json, "\":", is_bare ? "\"" : "", value, is_bare ? "\"" : "");
  }
  return "{" + json + "}";
}

absl::Status ReadMember(const pb::FieldDescriptor& field, absl::string_view value,
                        pb::Message& message) {
  if (field.message_type() == pb::FieldMask::descriptor() && value.front() == '"') {
    // Protobuf would turn "spec.Worker" into "spec._worker".
    pb::StringValue paths;
    RETURN_IF_ERROR(ParseJson(field, std::string(value), paths));
    return SetField(message, {&field}, paths.value());
  }
  std::string quoted;
  if (field.is_map() && value.front() == '{' &&
      field.message_type()->map_value()->type() == pb::FieldDescriptor::TYPE_STRING) {
    ASSIGN_OR_RETURN(quoted, QuoteScalars(value));
    value = quoted;
  }
  const std::unique_ptr<pb::Message> part(message.New());
  RETURN_IF_ERROR(ParseJson(field, absl::StrCat("{\"", field.name(), "\":", value, "}"), *part));
  message.MergeFrom(*part);
  return absl::OkStatus();
}

// The field of a batch that lists requests with specs. Null for any other request.
const pb::FieldDescriptor* BatchFieldOf(const pb::Descriptor& request) {
  const pb::FieldDescriptor* field = request.FindFieldByName("requests");
  const bool has_specs = field != nullptr && field->is_repeated() &&
                         field->message_type() != nullptr && SpecSource::Of(*field->message_type());
  return has_specs ? field : nullptr;
}

absl::Status ReadMembers(const std::vector<JsonMember>& members, UnknownFields unknown,
                         pb::Message& message);

// Each as it would be read alone, so that its spec keeps its text.
absl::Status ReadBatch(const pb::FieldDescriptor& field, absl::string_view list,
                       UnknownFields unknown, pb::Message& message) {
  if (list.front() != '[') return BadRequest(field.json_name(), "must be a list");
  ASSIGN_OR_RETURN(const std::vector<JsonMember> items, SplitJsonList(list));
  for (size_t index = 0; index < items.size(); ++index) {
    const std::string path = absl::StrCat(field.json_name(), "[", index, "]");
    if (items[index].value.front() != '{') return BadRequest(path, "must be an object");
    const absl::StatusOr<std::vector<JsonMember>> members = SplitJsonObject(items[index].value);
    pb::Message& item = *message.GetReflection()->AddMessage(&message, &field);
    RETURN_IF_ERROR(
        Within(path, members.ok() ? ReadMembers(*members, unknown, item) : members.status()));
  }
  return absl::OkStatus();
}

absl::Status ReadMembers(const std::vector<JsonMember>& members, UnknownFields unknown,
                         pb::Message& message) {
  const std::optional<SpecSource> source = SpecSource::Of(*message.GetDescriptor());
  std::set<const pb::FieldDescriptor*> fields;
  std::set<const pb::OneofDescriptor*> oneofs;
  for (const auto& [key, value, size] : members) {
    const pb::FieldDescriptor* field = FindField(*message.GetDescriptor(), key);
    if (field == nullptr && unknown == UnknownFields::kIgnore) continue;
    if (field == nullptr) return NoSuchField(*message.GetDescriptor(), key, key);
    if (!fields.insert(field).second) return BadRequest(key, "is given twice in the body");
    if (value == "null") continue;
    if (const pb::OneofDescriptor* oneof = field->real_containing_oneof();
        oneof != nullptr && !oneofs.insert(oneof).second) {
      return BadRequest(key, absl::StrCat("another field gives the ", oneof->name(),
                                          " already; send only one of them"));
    }
    if (source && field == source->spec) {
      message.GetReflection()->SetString(&message, source->text, std::string(value));
    } else if (field == BatchFieldOf(*message.GetDescriptor())) {
      RETURN_IF_ERROR(ReadBatch(*field, value, unknown, message));
    } else if (size > kMaxJsonValues) {
      return BadRequest(key, OverLimit(size, "values", kMaxJsonValues));
    } else {
      RETURN_IF_ERROR(RequireKnownKeys(*field, key, value));
      RETURN_IF_ERROR(ReadMember(*field, value, message));
    }
  }
  return absl::OkStatus();
}

bool IsOnlyOfSpec(const JsonMember& member, const SpecSource& source) {
  // As in a Kubeflow manifest, which has a `spec` too.
  if (member.key == "apiVersion") return true;
  return FindField(*source.spec->containing_type(), member.key) == nullptr &&
         FindField(*source.spec->message_type(), member.key) != nullptr;
}

// A spec file has a `spec` of its own, the roles. Read as a request, it would lose all the rest.
bool IsSpecFile(const std::vector<JsonMember>& members, const SpecSource& source) {
  const auto is_of_request = [&source](const JsonMember& member) {
    return FindField(*source.spec->containing_type(), member.key) != nullptr;
  };
  const auto is_only_of_spec = [&](const JsonMember& member) {
    return IsOnlyOfSpec(member, source);
  };
  return std::ranges::any_of(members, is_only_of_spec) ||
         (!members.empty() && std::ranges::none_of(members, is_of_request));
}

absl::Status ReadBody(const Binding& binding, const Request& request, UnknownFields unknown,
                      pb::Message& message) {
  ASSIGN_OR_RETURN(const absl::string_view body, request.Text());
  const absl::string_view content = absl::StripAsciiWhitespace(body);
  if (content.empty()) return absl::OkStatus();
  if (binding.body.empty()) {
    if (SplitJsonObject(body).value_or(std::vector<JsonMember>(1)).empty()) return absl::OkStatus();
    return absl::InvalidArgumentError("this call takes no body; put its fields in the query");
  }
  const std::optional<SpecSource> source = SpecSource::Of(*message.GetDescriptor());
  const auto take_as_spec = [&] {
    const pb::FieldDescriptor* text = message.GetDescriptor()->FindFieldByName("text");
    message.GetReflection()->SetString(&message, text, std::string(body));
    return absl::OkStatus();
  };
  if (const pb::FieldDescriptor* batch = BatchFieldOf(*message.GetDescriptor())) {
    if (request.format() == BodyFormat::kYaml) return take_as_spec();
    const auto first = SplitFirstJsonObject(body);
    const SpecSource item = *SpecSource::Of(*batch->message_type());
    const auto is_of_spec = [&item](const JsonMember& member) {
      return IsOnlyOfSpec(member, item);
    };
    if (first.ok() && std::ranges::any_of(*first, is_of_spec)) return take_as_spec();
  }

  if (request.format() == BodyFormat::kYaml) {
    if (source && (binding.body == "*" || binding.body == "spec")) return take_as_spec();
    return absl::InvalidArgumentError("only a spec may be YAML; this call takes application/json");
  }
  if (binding.body != "*") {
    const std::string wrapped = absl::StrCat("{\"", binding.body, "\":", content, "}");
    const auto measured = SplitJsonObject(wrapped);
    return ReadMembers({{binding.body, content, measured.ok() ? measured->front().size : 1}},
                       unknown, message);
  }
  ASSIGN_OR_RETURN(const std::vector<JsonMember> members, SplitJsonObject(body));
  if (source && IsSpecFile(members, *source)) return take_as_spec();
  return ReadMembers(members, unknown, message);
}

}  // namespace

std::optional<SpecSource> SpecSource::Of(const pb::Descriptor& request) {
  const pb::FieldDescriptor* text = request.FindFieldByName("text");
  const pb::OneofDescriptor* oneof = text == nullptr ? nullptr : text->containing_oneof();
  if (oneof == nullptr || oneof->field_count() != 2 ||
      text->type() != pb::FieldDescriptor::TYPE_STRING) {
    return std::nullopt;
  }
  const SpecSource source{oneof->field(1 - text->index_in_oneof()), text};
  if (source.spec->message_type() == nullptr) return std::nullopt;
  return source;
}

absl::Status ReadRequest(const Binding& binding, const Request& request, const Fields& variables,
                         pb::Message& message, UnknownFields unknown) {
  RETURN_IF_ERROR(ReadQuery(request.query, unknown, message));
  RETURN_IF_ERROR(ReadBody(binding, request, unknown, message));
  for (const auto& [name, text] : variables) {
    const FieldPath path = ResolvePath(*message.GetDescriptor(), name);
    RETURN_IF_ERROR(BadValue(name, text, SetField(message, path, text)));
  }
  return absl::OkStatus();
}

}  // namespace slipway::gateway
