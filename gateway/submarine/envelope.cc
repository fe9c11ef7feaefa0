#include "gateway/submarine/envelope.h"

#include "absl/strings/ascii.h"
#include "absl/strings/cord.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/base/text.h"
#include "gateway/json/printer.h"
#include "google/rpc/error_details.pb.h"

namespace slipway::gateway::submarine {
namespace {

std::string MessageOf(const absl::Status& status) {
  const auto payload = status.GetPayload("type.googleapis.com/google.rpc.BadRequest");
  google::rpc::BadRequest details;
  if (!payload || !details.ParseFromString(std::string(*payload)) ||
      details.field_violations_size() < 2) {
    return ToUtf8(status.message());
  }
  std::string message;
  for (const auto& violation : details.field_violations()) {
    absl::StrAppend(&message, message.empty() ? "" : "\n", violation.field(),
                    violation.field().empty() ? "" : ": ", violation.description());
  }
  return message;
}

}  // namespace

Response Success(absl::string_view result_json) {
  return MakeResponse(200, kContentType, absl::StrCat(kSuccessBegin, result_json, kSuccessEnd));
}

Response Failure(const Refusal& refusal) {
  const std::string word =
      absl::StrReplaceAll(absl::AsciiStrToUpper(ReasonPhrase(refusal.http_status)), {{" ", "_"}});
  return MakeResponse(
      refusal.http_status, kContentType,
      absl::StrCat(R"({"status":)", Quoted(word), R"(,"code":)", refusal.http_status,
                   R"(,"success":false,"message":)", Quoted(MessageOf(refusal.status)),
                   R"(,"result":null)", kSuccessEnd));
}

Response Failure(const absl::Status& status) {
  return Failure({HttpStatusOf(status.code()), status});
}

absl::Status AboutExperiment(const absl::Status& status) {
  return absl::IsNotFound(status) ? absl::NotFoundError("Not found experiment.") : status;
}

absl::Status AboutEnvironment(const absl::Status& status) {
  return absl::StartsWith(status.message(), "environment.name: there is no environment")
             ? absl::NotFoundError("Environment not found.")
             : status;
}

std::string Quoted(absl::string_view text) {
  std::string json = "\"";
  AppendEscaped(text, json);
  return json + '"';
}

}  // namespace slipway::gateway::submarine
