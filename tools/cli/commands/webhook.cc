#include "absl/strings/str_cat.h"
#include "common/base/proto_time.h"
#include "tools/cli/notify_option.h"
#include "tools/cli/output/table.h"
#include "tools/cli/paging.h"
#include "tools/cli/scoped.h"
#include "tools/cli/selection.h"
#include "tools/cli/session.h"

namespace slipway::cli {
namespace {

Cell DescribeDeliveries(const v1::Webhook& webhook, absl::Time now) {
  const v1::WebhookStatus& status = webhook.status();
  const auto at = [now](const auto& time) { return ClockTime(FromProto(time), now); };
  std::string text = webhook.paused() ? "paused; " : "";
  if (status.has_gap_time())
    absl::StrAppend(&text, "missed events before ", at(status.gap_time()), "; ");
  if (!status.error().empty()) {
    return {absl::StrCat(text, "failing since ", at(status.failing_since()), ": ", status.error()),
            Style::kRed};
  }
  return {text + (status.has_delivery_time() ? "delivered at " + at(status.delivery_time())
                                             : "nothing delivered yet")};
}

std::string DescribeWebhooks(absl::Span<const v1::Webhook> webhooks, const View& view) {
  if (webhooks.empty()) return "No webhooks.\n";
  Table table({"NAMESPACE", "NAME", "RECEIVER", "FILTER", "SEQUENCE", "STATE"});
  for (const v1::Webhook& webhook : webhooks) {
    table.Add({{webhook.namespace_()},
               {webhook.name()},
               {webhook.origin()},
               {webhook.filter()},
               {absl::StrCat(webhook.status().sequence())},
               DescribeDeliveries(webhook, view.now)});
  }
  return table.Render(view.paint);
}

template <typename Request>
absl::StatusOr<ExitCode> SendAndShowWebhook(const Request& request, Session& session) {
  ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
  ASSIGN_OR_RETURN(const v1::Webhook webhook, client->Send(request));
  std::string text = DescribeWebhooks({webhook}, session.view());
  if (!webhook.signing_secret().empty()) {
    absl::StrAppend(&text, "\nIts signing secret, which is shown only now: ",
                    Printable(webhook.signing_secret()), "\n");
  }
  session.Print(webhook, text);
  return ExitCode::kSuccess;
}

class CreateWebhookCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    AddScopedName(request_, arguments);
    arguments.push_back({.names = "URL",
                         .value = request_.mutable_url(),
                         .help = "Where events are posted",
                         .required = true});
    arguments.push_back(
        {"--filter", request_.mutable_filter(), "Only events that match", "FILTER"});
    arguments.push_back(
        {"--format", &format_, "json or slack; default: by the URL's host", "FORMAT"});
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    ASSIGN_OR_RETURN(const v1::WebhookFormat format, ParseWebhookFormat(format_));
    request_.set_format(format);
    request_.set_signing_secret(ChosenSigningSecret());
    return SendAndShowWebhook(request_, session);
  }

 private:
  v1::CreateWebhookRequest request_;
  std::string format_;
};

class UpdateWebhookCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    AddScopedName(request_, arguments);
    arguments.push_back({"--url", &url_, "Another receiver", "URL"});
    arguments.push_back({"--filter", &filter_, "Another filter", "FILTER"});
    arguments.push_back({"--no-filter", &no_filter_, "Every event"});
    arguments.push_back({"--format", &format_, "json or slack", "FORMAT"});
    arguments.push_back({"--pause", &pause_, "Send nothing, and let its events wait"});
    arguments.push_back({"--resume", &resume_, "End its pause"});
    arguments.push_back(
        {"--after", &after_, "Go on after this event, to skip or send again", "SEQUENCE"});
    arguments.push_back(
        {"--new-secret", &new_secret_, "Sign with $SLIPWAY_WEBHOOK_SECRET from now on"});
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    if (pause_ && resume_) return absl::InvalidArgumentError("give --pause or --resume, not both");
    ASSIGN_OR_RETURN(const v1::WebhookFormat format, ParseWebhookFormat(format_));
    if (!url_.empty()) request_.set_url(url_);
    if (!filter_.empty() || no_filter_) request_.set_filter(filter_);
    if (!format_.empty()) request_.set_format(format);
    if (pause_ || resume_) request_.set_paused(pause_);
    if (after_) request_.set_after_sequence(*after_);
    if (new_secret_) request_.set_signing_secret(ChosenSigningSecret());
    return SendAndShowWebhook(request_, session);
  }

 private:
  v1::UpdateWebhookRequest request_;
  std::string url_;
  std::string filter_;
  bool no_filter_ = false;
  std::string format_;
  bool pause_ = false;
  bool resume_ = false;
  bool new_secret_ = false;
  std::optional<uint64_t> after_;
};

class GetWebhookCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override { AddScopedName(request_, arguments); }
  absl::StatusOr<ExitCode> Run(Session& session) override {
    return SendAndShowWebhook(request_, session);
  }

 private:
  v1::GetWebhookRequest request_;
};

class ListWebhooksCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    arguments.push_back(OnlyNamespaceArgument(*request_.mutable_namespace_()));
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    ASSIGN_OR_RETURN(const v1::ListWebhooksResponse list, ListWhole(request_, *client));
    const std::vector<v1::Webhook> all(list.webhooks().begin(), list.webhooks().end());
    session.Print(list, DescribeWebhooks(all, session.view()));
    return ExitCode::kSuccess;
  }

 private:
  v1::ListWebhooksRequest request_;
};

}  // namespace

std::unique_ptr<Command> MakeWebhook(Verb verb) {
  switch (verb) {
    case Verb::kList:
      return std::make_unique<ListWebhooksCommand>();
    case Verb::kGet:
      return std::make_unique<GetWebhookCommand>();
    case Verb::kCreate:
      return std::make_unique<CreateWebhookCommand>();
    case Verb::kUpdate:
      return std::make_unique<UpdateWebhookCommand>();
    case Verb::kDelete:
      break;
  }
  return std::make_unique<DeleteScopedCommand<v1::DeleteWebhookRequest>>();
}

}  // namespace slipway::cli
