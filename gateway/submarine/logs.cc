#include "gateway/submarine/logs.h"

#include "absl/strings/str_cat.h"
#include "gateway/submarine/experiment_view.h"
#include "gateway/submarine/log_lines.h"
#include "gateway/submarine/long_result.h"

namespace slipway::gateway::submarine {
namespace {

// Each of these two leaves an array open within an object.
constexpr char kClose[] = "]}";

std::string OpenExperiment(const std::string& id) {
  return absl::StrCat(R"({"experimentId":)", Quoted(id), R"(,"logContent":[)");
}

std::string OpenPod(const std::vector<Pod>& pods, size_t index) {
  return absl::StrCat(index == 0 ? "" : ",", R"({"podName":)", Quoted(pods[index].name),
                      R"(,"podLog":[)");
}

class LogReader : public std::enable_shared_from_this<LogReader> {
 public:
  LogReader(std::shared_ptr<Exchange> exchange, ExperimentCalls calls,
            const v1::Experiment& experiment)
      : result_(std::move(exchange)),
        calls_(std::move(calls)),
        id_(experiment.id()),
        pods_(PodsOf(experiment)) {
    result_.json() += OpenExperiment(id_);
  }

  void NextPod() {
    if (next_pod_ == pods_.size()) {
      result_.json() += kClose;
      return result_.Finish();
    }
    result_.json() += OpenPod(pods_, next_pod_);
    const Pod& pod = pods_[next_pod_++];
    v1::StreamLogsRequest request;
    request.set_id(id_);
    request.set_role(pod.role);
    request.set_index(pod.index);
    request.set_attempt(pod.attempt);
    lines_ = LogLines();
    call_ = StreamFor(result_.exchange(), calls_.services, calls_.Make("StreamLogs", request));
    Read();
  }

 private:
  void Read() {
    call_->Read([self = shared_from_this()](const Reply& reply) { self->OnReply(reply); });
  }

  void OnReply(const Reply& reply) {
    if (reply.status.ok() && !reply.message) {
      lines_.Finish(result_.json());
      result_.json() += kClose;
      return NextPod();
    }
    v1::StreamLogsResponse response;
    if (const absl::Status status = Unpack(reply, response); !status.ok()) {
      call_->Cancel();
      return result_.Fail(AboutExperiment(status));
    }
    lines_.Append(response, result_.json());
    result_.WhenReady([self = shared_from_this()] { self->Read(); });
  }

  LongResult result_;
  const ExperimentCalls calls_;
  const std::string id_;
  const std::vector<Pod> pods_;
  size_t next_pod_ = 0;
  std::shared_ptr<OpenCall> call_;
  LogLines lines_;
};

}  // namespace

std::string PodNamesJson(const v1::Experiment& experiment) {
  const std::vector<Pod> pods = PodsOf(experiment);
  std::string json = OpenExperiment(experiment.id());
  for (size_t index = 0; index < pods.size(); ++index) json += OpenPod(pods, index) + kClose;
  return json + kClose;
}

void AnswerWithLogs(std::shared_ptr<Exchange> exchange, ExperimentCalls calls,
                    const v1::Experiment& experiment) {
  std::make_shared<LogReader>(std::move(exchange), std::move(calls), experiment)->NextPod();
}

}  // namespace slipway::gateway::submarine
