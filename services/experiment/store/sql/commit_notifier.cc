#include "services/experiment/store/sql/commit_notifier.h"

#include "common/base/log.h"
#include "common/base/status_macros.h"
#include "services/experiment/store/sql/tables.h"

namespace slipway::experiment {
namespace {

// A replica that is further behind counts afresh, as other writers may be waiting for it.
constexpr uint64_t kMaxEventsInNews = 20'000;

void CountEvent(const v1::Event& event, Totals& totals) {
  totals.sequence = event.sequence();
  if (event.type() == v1::EVENT_TYPE_UPDATED) return;
  if (event.type() != v1::EVENT_TYPE_CREATED) --totals.by_phase[event.previous_phase()];
  if (event.type() != v1::EVENT_TYPE_DELETED) ++totals.by_phase[event.phase()];
}

}  // namespace

void Herald::News::Add(const RecordPtr& record, const Change& change) {
  for (const v1::Event& event : change.events) CountEvent(event, totals);
  changed.push_back(record);
}

void Herald::AddFollower(Store::Follower follower) {
  followers_.emplace_back(std::move(follower))(totals_);
}

absl::Status Herald::Nominate(Candidate candidate) {
  candidate_ = std::move(candidate);
  if (replicas_ == nullptr) return BeginTerm(0);
  FollowMandate();
  return absl::OkStatus();
}

void Herald::FollowMandate() {
  if (replicas_ == nullptr || !candidate_) return;
  const uint64_t mandate = replicas_->mandate();
  if (term_ && term_->mandate != mandate) EndTerm("it no longer holds the lock");
  if (term_ || mandate == 0) return;
  if (const absl::Status status = BeginTerm(mandate); !status.ok()) {
    log::Warning("cannot take the lead", {{"error", status}});
    replicas_->Resign();
  }
}

Herald::News Herald::ReadNews() const {
  const tables::Standing standing = tables::ReadStanding(database_);
  News news{.totals = totals_, .epoch = standing.epoch};
  if (standing.head == totals_.sequence) return news;
  if (!CountEvents(standing.head, news.totals)) {
    news.totals = {standing.head, tables::CountByPhase(database_)};
    news.has_gap = true;
  } else if (term_) {
    auto changed = tables::ListChangedAfter(database_, totals_.sequence);
    news.has_gap = !changed.ok();
    if (changed.ok()) news.changed = *std::move(changed);
  }
  return news;
}

bool Herald::CountEvents(uint64_t head, Totals& totals) const {
  if (head < totals.sequence || head - totals.sequence > kMaxEventsInNews) return false;
  v1::ListEventsRequest request;
  while (totals.sequence < head) {
    request.set_after_sequence(totals.sequence);
    const auto page = tables::ListEvents(database_, request);
    if (!page.ok() || page->events().empty()) return false;
    for (const v1::Event& event : page->events()) {
      if (event.sequence() != totals.sequence + 1) return false;
      CountEvent(event, totals);
    }
  }
  return true;
}

// A leader hears nothing that was committed after its successor began: a submitter would take the
// higher sequence for a sign that the successor's store has been restored.
void Herald::Announce(News news) {
  if (term_ && term_->epoch != news.epoch) EndTerm("another replica has taken over");
  if (term_ && news.has_gap) EndTerm("it could not follow the event log");
  if (news.totals.sequence != totals_.sequence) {
    totals_ = std::move(news.totals);
    for (const Store::Follower& follower : followers_) follower(totals_);
  }
  if (!term_) return;
  for (const RecordPtr& record : news.changed) candidate_->changed(record);
}

void Herald::OnFailedCommit() {
  if (term_ && replicas_ != nullptr) EndTerm("a commit failed");
}

void Herald::CatchUp() {
  News news;
  if (database_.Read([&] { news = ReadNews(); }).ok()) {
    Announce(std::move(news));
  } else if (term_) {
    EndTerm("it cannot read the database");
  }
}

absl::Status Herald::BeginTerm(uint64_t mandate) {
  Lead lead;
  RETURN_IF_ERROR(database_.Write([&] { lead = tables::TakeLead(database_); }));
  // Apart from that write, so that other replicas need not wait for it.
  News news;
  absl::StatusOr<std::vector<RecordPtr>> active;
  RETURN_IF_ERROR(database_.Read([&] {
    news = ReadNews();
    active = tables::ListActive(database_);
  }));
  RETURN_IF_ERROR(active.status());
  if (news.epoch != lead.epoch) return absl::AbortedError("another replica has taken over");
  Announce(std::move(news));
  term_ = Term{.mandate = mandate, .epoch = lead.epoch};
  log::Info("leading", {{"epoch", lead.epoch}, {"active", active->size()}});
  candidate_->elected(lead, *std::move(active));
  return absl::OkStatus();
}

void Herald::EndTerm(const char* cause) {
  log::Info("no longer leading", {{"epoch", term_->epoch}, {"cause", cause}});
  if (replicas_ != nullptr && replicas_->mandate() == term_->mandate) replicas_->Resign();
  term_.reset();
  candidate_->deposed();
}

}  // namespace slipway::experiment
