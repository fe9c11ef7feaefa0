#include "gateway/openapi/document.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "gateway/http/path_template.h"
#include "gateway/openapi/comments.h"
#include "gateway/transcoder/download.h"
#include "gateway/transcoder/request_reader.h"
#include "gateway/transcoder/responses.h"
#include "gateway/transcoder/stream_cursor.h"
#include "google/rpc/status.pb.h"
#include "slipway/v1/options.pb.h"

namespace slipway::gateway {
namespace {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptor;
using Json = nlohmann::ordered_json;

Json Member(const std::string& key, Json value) {
  Json object;
  object[key] = std::move(value);
  return object;
}

Json Typed(const char* type, const char* format = nullptr) {
  Json schema = Member("type", type);
  if (format != nullptr) schema["format"] = format;
  return schema;
}

Json Matching(const char* pattern, const char* format = nullptr) {
  Json schema = Typed("string", format);
  schema["pattern"] = pattern;
  return schema;
}

// One Server-Sent Event, whose data is JSON of this schema.
Json ServerSentEvent(Json data) {
  Json schema = Typed("object");
  schema["required"].push_back("data");
  Json& fields = schema["properties"];
  fields["event"]["enum"] = Json::array({"message", "end", "error"});
  fields["id"] = Typed("string");
  fields["data"] = Typed("string");
  fields["data"]["contentMediaType"] = kJson;
  fields["data"]["contentSchema"] = std::move(data);
  return schema;
}

Json Content(const char* media_type, Json schema) {
  return Member(media_type, Member("schema", std::move(schema)));
}

Json Parameter(const std::string& name, const std::string& place, const std::string& description,
               Json schema) {
  Json parameter = Member("name", name);
  parameter["in"] = place;
  parameter["required"] = place == "path";
  parameter["description"] = description;
  parameter["schema"] = std::move(schema);
  return parameter;
}

class Builder {
 public:
  void Add(const Binding& binding) {
    const pb::MethodDescriptor& rpc = *binding.rpc;
    const PathTemplate path = *PathTemplate::Parse(binding.path);
    const int uses = ++uses_[&rpc];
    Json operation;
    operation["operationId"] = uses == 1 ? rpc.name() : absl::StrCat(rpc.name(), uses);
    operation["tags"].push_back(rpc.service()->name());
    operation["description"] = comments_.Of(rpc.full_name());
    if (rpc.options().GetExtension(v1::call).role() == v1::CALLER_ROLE_ANYONE) {
      operation["security"] = Json::array();
    }
    operation["parameters"] = Parameters(binding, path.variables());
    if (!binding.body.empty()) operation["requestBody"] = Body(binding);
    operation["responses"] = Responses(rpc);
    paths_[path.ToString()][absl::AsciiStrToLower(binding.method)] = std::move(operation);
  }

  std::string Finish() {
    Json document = Json::parse(R"({
      "openapi": "3.1.0",
      "info": {
        "title": "Slipway",
        "description": "Validates, submits, retries and watches distributed training jobs.",
        "version": "v1"
      },
      "security": [{"token": []}],
      "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}}
    })");
    document["paths"] = paths_;
    for (auto& [name, schema] : schemas_) document["components"]["schemas"][name] = schema;
    return document.dump(2) + "\n";
  }

 private:
  Json Parameters(const Binding& binding, const std::vector<std::string>& variables) {
    const pb::Descriptor& request = *binding.rpc->input_type();
    Json parameters = Json::array();
    for (const std::string& name : variables) {
      const Field& field = *ResolvePath(request, name).back();
      parameters.push_back(Parameter(name, "path", comments_.Of(field.full_name()), Value(field)));
    }
    // Beside a YAML body, the query is the only way to give the other fields.
    const std::optional<SpecSource> source = SpecSource::Of(request);
    for (int index = 0; index < request.field_count() && (binding.body != "*" || source); ++index) {
      const Field& field = *request.field(index);
      if (!IsTextual(field) || std::ranges::count(variables, field.name()) > 0 ||
          field.name() == binding.body || (source && &field == source->text)) {
        continue;
      }
      parameters.push_back(Parameter(field.json_name(), "query", comments_.Of(field.full_name()),
                                     QueryValue(field)));
    }
    if (binding.rpc->server_streaming() && StreamCursor(*binding.rpc).resumable()) {
      parameters.push_back(Parameter("Last-Event-ID", "header",
                                     "Go on after the Server-Sent Event that had this id.",
                                     Typed("string")));
    }
    return parameters;
  }

  Json Body(const Binding& binding) {
    const pb::Descriptor& request = *binding.rpc->input_type();
    Json content = Content(
        kJson, binding.body == "*" ? Message(request) : Value(*FindField(request, binding.body)));
    if (const std::optional<SpecSource> source = SpecSource::Of(request)) {
      content.update(Content("application/yaml", Value(*source->spec)));
    }
    return Member("content", std::move(content));
  }

  Json Responses(const pb::MethodDescriptor& rpc) {
    Json success = Member("description", "Success.");
    Json result = Message(*rpc.output_type());
    Json error = Message(*google::rpc::Status::descriptor());
    if (IsDownload(rpc)) {
      Json bytes = Typed("string");
      bytes["format"] = "binary";
      success["content"] = Content("application/octet-stream", std::move(bytes));
    } else if (rpc.server_streaming()) {
      success["description"] =
          "A stream: one such object a line, or in the data of each Server-Sent Event. Only the "
          "last can be an error.";
      Json line = Typed("object");
      line["properties"]["result"] = result;
      line["properties"]["error"] = error;
      // A service's error is a line of the stream, while the gateway's own is not.
      error = Member("anyOf", Json::array({error, line}));
      success["content"] = Content(kJson, line);
      success["content"].update(Content(kEventStream, ServerSentEvent(std::move(line))));
    } else {
      success["content"] = Content(kJson, std::move(result));
    }
    Json responses = Member("200", std::move(success));
    responses["default"]["description"] = "An error, with the HTTP status of its gRPC code.";
    responses["default"]["content"] = Content(kJson, std::move(error));
    return responses;
  }

  Json Value(const Field& field) {
    if (!field.is_repeated()) return Element(field);
    Json schema = Typed(field.is_map() ? "object" : "array");
    if (field.is_map()) {
      schema["additionalProperties"] = Element(*field.message_type()->map_value());
    } else {
      schema["items"] = Element(field);
    }
    return schema;
  }

  // A query may give an enum by its number, too.
  Json QueryValue(const Field& field) {
    if (field.enum_type() == nullptr || field.is_repeated()) return Value(field);
    Json numbers = Typed("integer");
    for (int index = 0; index < field.enum_type()->value_count(); ++index) {
      numbers["enum"].push_back(field.enum_type()->value(index)->number());
    }
    return Member("anyOf", Json::array({Value(field), std::move(numbers)}));
  }

  Json Element(const Field& field) {
    switch (field.cpp_type()) {
      case Field::CPPTYPE_INT32:
        return Typed("integer", "int32");
      case Field::CPPTYPE_UINT32:
        return Typed("integer", "int64");
      case Field::CPPTYPE_INT64:
        return Matching("^-?[0-9]+$", "int64");
      case Field::CPPTYPE_UINT64:
        return Matching("^[0-9]+$", "uint64");
      case Field::CPPTYPE_FLOAT:
        return Typed("number", "float");
      case Field::CPPTYPE_DOUBLE:
        return Member("anyOf",
                      Json::array({Typed("number", "double"),
                                   Member("enum", Json::array({"NaN", "Infinity", "-Infinity"}))}));
      case Field::CPPTYPE_BOOL:
        return Typed("boolean");
      case Field::CPPTYPE_STRING:
        return Typed("string", field.type() == Field::TYPE_BYTES ? "byte" : nullptr);
      case Field::CPPTYPE_ENUM:
        return Enum(*field.enum_type());
      case Field::CPPTYPE_MESSAGE:
        break;
    }
    return Message(*field.message_type());
  }

  Json Enum(const pb::EnumDescriptor& type) {
    Json schema = Typed("string");
    schema["description"] = comments_.Of(type.full_name());
    for (int index = 0; index < type.value_count(); ++index) {
      schema["enum"].push_back(type.value(index)->name());
    }
    schemas_[NameOf(type.full_name())] = std::move(schema);
    return Reference(type.full_name());
  }

  Json Message(const pb::Descriptor& type) {
    switch (type.well_known_type()) {
      case pb::Descriptor::WELLKNOWNTYPE_UNSPECIFIED:
        break;
      case pb::Descriptor::WELLKNOWNTYPE_TIMESTAMP:
        return Typed("string", "date-time");
      case pb::Descriptor::WELLKNOWNTYPE_DURATION:
        return Matching(R"(^-?[0-9]+(\.[0-9]{1,9})?s$)");
      case pb::Descriptor::WELLKNOWNTYPE_FIELDMASK:
        return Typed("string");
      default:
        return Json::object();  // Any value.
    }
    // Entered before its fields are, in case it contains itself.
    if (const auto [entry, is_new] = schemas_.try_emplace(NameOf(type.full_name())); is_new) {
      entry->second = Object(type);
    }
    return Reference(type.full_name());
  }

  Json Object(const pb::Descriptor& type) {
    Json schema = Typed("object");
    schema["description"] = comments_.Of(type.full_name());
    schema["properties"] = Json::object();
    for (int index = 0; index < type.field_count(); ++index) {
      const Field& field = *type.field(index);
      Json value = Value(field);
      if (field.message_type() != nullptr && !field.is_repeated()) {
        value = Member("anyOf", Json::array({std::move(value), Typed("null")}));
      }
      value["description"] = comments_.Of(field.full_name());
      // A response has every other field, even one that is not set.
      if (field.containing_oneof() != nullptr) value["x-optional"] = true;
      schema["properties"][field.json_name()] = std::move(value);
    }
    return schema;
  }

  static std::string NameOf(const std::string& full_name) {
    return std::string(absl::StripPrefix(full_name, "slipway.v1."));
  }

  static Json Reference(const std::string& full_name) {
    return Member("$ref", "#/components/schemas/" + NameOf(full_name));
  }

  const Comments comments_;
  Json paths_ = Json::object();
  std::map<std::string, Json> schemas_;
  std::map<const pb::MethodDescriptor*, int> uses_;
};

}  // namespace

std::string OpenApiDocument(const std::vector<Binding>& bindings) {
  Builder builder;
  for (const Binding& binding : bindings) builder.Add(binding);
  return builder.Finish();
}

}  // namespace slipway::gateway
