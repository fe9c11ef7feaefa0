#include "gateway/submarine/listing.h"

#include "gateway/submarine/experiment_view.h"
#include "gateway/submarine/long_result.h"

namespace slipway::gateway::submarine {
namespace {

// Other callers wait while a page is converted.
constexpr int kPageSize = 100;

// Unspecified for a word that more than one phase may have.
v1::Phase OnlyPhaseOf(absl::string_view status_word) {
  if (status_word == "Succeeded") return v1::PHASE_SUCCEEDED;
  if (status_word == "Failed") return v1::PHASE_FAILED;
  if (status_word == "Deleted") return v1::PHASE_CANCELLED;
  return v1::PHASE_UNSPECIFIED;
}

class Listing : public std::enable_shared_from_this<Listing> {
 public:
  Listing(std::shared_ptr<Exchange> exchange, ExperimentCalls calls, absl::string_view status_word,
          std::function<std::string(const v1::Experiment&)> describe)
      : result_(std::move(exchange)),
        calls_(std::move(calls)),
        status_word_(status_word),
        describe_(std::move(describe)) {
    request_.set_page_size(kPageSize);
    request_.set_phase(OnlyPhaseOf(status_word));
    result_.json() += '[';
  }

  void RequestPage() {
    CallFor(result_.exchange(), calls_.services, calls_.Make("ListExperiments", request_),
            [self = shared_from_this()](const Reply& reply) { self->OnPage(reply); });
  }

 private:
  void OnPage(const Reply& reply) {
    v1::ListExperimentsResponse page;
    if (const absl::Status status = Unpack(reply, page); !status.ok()) return result_.Fail(status);
    for (const v1::Experiment& experiment : page.experiments()) {
      if (!status_word_.empty() && StatusWord(experiment.status()) != status_word_) continue;
      if (std::exchange(any_written_, true)) result_.json() += ',';
      result_.json() += describe_(experiment);
    }
    if (page.next_page_token().empty()) {
      result_.json() += ']';
      return result_.Finish();
    }
    request_.set_page_token(page.next_page_token());
    result_.WhenReady([self = shared_from_this()] { self->RequestPage(); });
  }

  LongResult result_;
  const ExperimentCalls calls_;
  const std::string status_word_;
  const std::function<std::string(const v1::Experiment&)> describe_;
  v1::ListExperimentsRequest request_;
  bool any_written_ = false;
};

}  // namespace

void AnswerWithList(std::shared_ptr<Exchange> exchange, ExperimentCalls calls,
                    absl::string_view status_word,
                    std::function<std::string(const v1::Experiment&)> describe) {
  std::make_shared<Listing>(std::move(exchange), std::move(calls), status_word, std::move(describe))
      ->RequestPage();
}

}  // namespace slipway::gateway::submarine
