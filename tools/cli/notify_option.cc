#include "tools/cli/notify_option.h"

#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"

namespace slipway::cli {

absl::StatusOr<v1::WebhookFormat> ParseWebhookFormat(const std::string& word) {
  v1::WebhookFormat format = v1::WEBHOOK_FORMAT_UNSPECIFIED;
  if (word.empty() ||
      v1::WebhookFormat_Parse("WEBHOOK_FORMAT_" + absl::AsciiStrToUpper(word), &format)) {
    return format;
  }
  return absl::InvalidArgumentError(
      absl::StrCat("\"", word, "\" is no format of a webhook; write json or slack"));
}

std::string ChosenSigningSecret() {
  return std::string(absl::NullSafeStringView(std::getenv("SLIPWAY_WEBHOOK_SECRET")));
}

void NotifyOption::AddTo(Arguments& arguments) {
  arguments.push_back({"--notify", &url_, "Post each change of its phase to this URL", "URL"});
  arguments.push_back({"--notify-format", &format_,
                       "json, or slack for a sentence; default: by the URL's host", "FORMAT"});
}

absl::StatusOr<v1::CreateWebhookRequest> NotifyOption::ToRequest() const {
  v1::CreateWebhookRequest request;
  request.set_url(url_);
  request.set_filter("type = PHASE_CHANGED OR type = DELETED");
  request.set_signing_secret(ChosenSigningSecret());
  ASSIGN_OR_RETURN(const v1::WebhookFormat format, ParseWebhookFormat(format_));
  request.set_format(format);
  return request;
}

absl::Status NotifyOption::Check(client::Client& client) const {
  if (url_.empty()) {
    return format_.empty() ? absl::OkStatus()
                           : absl::InvalidArgumentError("--notify-format goes only with --notify");
  }
  ASSIGN_OR_RETURN(v1::CreateWebhookRequest request, ToRequest());
  request.set_validate_only(true);
  const absl::Status status = client.Send(request).status();
  return {status.code(), absl::StrCat("--notify: ", status.message())};
}

absl::Status NotifyOption::Attach(client::Client& client, const v1::Experiment& experiment) const {
  if (url_.empty() || experiment.id().empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(v1::CreateWebhookRequest request, ToRequest());
  request.set_name(experiment.id());
  request.set_experiment_id(experiment.id());
  const absl::Status status = client.Send(request).status();
  if (status.ok() || absl::IsAlreadyExists(status)) return absl::OkStatus();
  return {status.code(),
          absl::StrCat(experiment.id(), " was submitted, but has no webhook: ", status.message())};
}

}  // namespace slipway::cli
