#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "tools/cli/output/queues.h"
#include "tools/cli/selection.h"
#include "tools/cli/session.h"

namespace slipway::cli {
namespace {

class QueueCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    arguments.push_back(OnlyNamespaceArgument(*request_.mutable_namespace_()));
    arguments.push_back({"--target", request_.mutable_target(), "Only this target", "NAME"});
    arguments.push_back(
        {"--jobs", &jobs_, "How many running and waiting jobs to show of each; default: 10", "N"});
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    if (jobs_) request_.set_job_limit(*jobs_);
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    ASSIGN_OR_RETURN(const v1::ListQueuesResponse list, client->Send(request_));
    session.Print(list, DescribeQueues(list, session.view()));
    return ExitCode::kSuccess;
  }

 private:
  v1::ListQueuesRequest request_;
  std::optional<int> jobs_;
};

class SetQueueCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    arguments.push_back({.names = "NAMESPACE",
                         .value = request_.mutable_namespace_(),
                         .help = "The queue's namespace",
                         .required = true});
    arguments.push_back(
        {"--target", request_.mutable_target(), "Its target; default: the server's first", "NAME"});
    arguments.push_back({"--guaranteed", &guaranteed_,
                         "The share that it can always have, such as gpu=4; or none", "AMOUNTS"});
    arguments.push_back({"--limit", &limit_, "The most that it may hold; or none", "AMOUNTS"});
    arguments.push_back(
        {"--weight", &weight_, "Its part of the rest, against the others'; or none", "NUMBER"});
    arguments.push_back({"--max-priority", &max_priority_,
                         "The highest priority that users may give; or none", "N"});
    arguments.push_back({"--pause", &pause_, "Start none of its jobs for now"});
    arguments.push_back({"--resume", &resume_, "End a pause"});
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    RETURN_IF_ERROR(FillRequest());
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    ASSIGN_OR_RETURN(const v1::Queue queue, client->Send(request_));
    session.Print(queue, DescribeSettings({&queue}, session.view()));
    return ExitCode::kSuccess;
  }

 private:
  // Whether the flag has a value to set. With "none" it resets the field.
  bool Takes(const std::string& text, const char* field) {
    if (!text.empty()) request_.mutable_update_mask()->add_paths(field);
    return !text.empty() && text != "none";
  }

  absl::Status FillRequest() {
    const auto refuse = [](const char* flag, const std::string& text, const char* what) {
      return absl::InvalidArgumentError(
          absl::StrCat(flag, ": \"", text, "\" is not ", what, ", or none"));
    };
    if (Takes(guaranteed_, "guaranteed")) request_.set_guaranteed(guaranteed_);
    if (Takes(limit_, "limit")) request_.set_limit(limit_);
    if (double weight = 0; Takes(weight_, "weight")) {
      if (!absl::SimpleAtod(weight_, &weight)) return refuse("--weight", weight_, "a number");
      request_.set_weight(weight);
    }
    if (int most = 0; Takes(max_priority_, "max_priority")) {
      if (!absl::SimpleAtoi(max_priority_, &most)) {
        return refuse("--max-priority", max_priority_, "a whole number");
      }
      request_.set_max_priority(most);
    }
    if (pause_ && resume_) return absl::InvalidArgumentError("give either --pause or --resume");
    if (pause_ || resume_) request_.set_paused(pause_);
    if (request_.has_update_mask() || request_.has_paused()) return absl::OkStatus();
    return absl::InvalidArgumentError("nothing to change; give a flag such as --guaranteed gpu=4");
  }

  v1::UpdateQueueRequest request_;
  std::string guaranteed_;
  std::string limit_;
  std::string weight_;
  std::string max_priority_;
  bool pause_ = false;
  bool resume_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeQueue() { return std::make_unique<QueueCommand>(); }
std::unique_ptr<Command> MakeQueueSet() { return std::make_unique<SetQueueCommand>(); }

}  // namespace slipway::cli
