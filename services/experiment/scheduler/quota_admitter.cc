#include "services/experiment/scheduler/quota_admitter.h"

#include <utility>

#include "services/experiment/lifecycle/lifecycle.h"
#include "services/experiment/scheduler/policy/quota.h"

namespace slipway::experiment {
namespace {

constexpr absl::Duration kFillInterval = absl::Seconds(5);

}  // namespace

RecordStore::Admit AdmitUnder(const Limits& limits) {
  if (!limits.any()) return nullptr;
  return std::bind_front(ApplyLimits, limits);
}

absl::StatusOr<RecordPtr> AdmitNext(RecordStore& store, const std::string& name_space,
                                    const Limits& limits) {
  return Await([&](RecordStore::Done done) {
    store.MutateFirstQueued(
        name_space, std::bind_front(HasFreeSlot, limits),
        [](Record& record) { return SetQuotaWait(record, std::nullopt, absl::Now()); },
        std::move(done));
  });
}

QuotaAdmitter::QuotaAdmitter(RecordStore& store, LeaderElector& elector, NamespaceLimits limits)
    : store_(store), limits_(std::move(limits)) {
  ElectionCallbacks callbacks;
  callbacks.elected = [this](const Leadership& /*lead*/, std::vector<RecordPtr> active) {
    loop_.Post([this, active = std::move(active)] {
      UpdateWaits(active);
      FillAll();
    });
  };
  callbacks.changed = [this](const RecordPtr& record) {
    const std::string& name_space = record->experiment().spec().meta().namespace_();
    if (limits_.Of(name_space).running && QuotaStateOf(*record) == QuotaState::kNone) {
      loop_.Post([this, name_space] { Fill(name_space); });
    }
  };
  callbacks.deposed = [this] { loop_.Post([this] { next_fill_ = nullptr; }); };
  elector.Subscribe(std::move(callbacks));
}

void QuotaAdmitter::Stop() {
  stopping_ = true;
  loop_.Stop();
}

// One slot at a time, so that namespaces take turns.
void QuotaAdmitter::Fill(const std::string& name_space) {
  if (!stopping_ && next_fill_ && AdmitNext(store_, name_space, limits_.Of(name_space)).ok()) {
    loop_.Post([this, name_space] { Fill(name_space); });
  }
}

void QuotaAdmitter::FillAll() {
  next_fill_ = loop_.After(kFillInterval, [this] { FillAll(); });
  if (const auto waiting = store_.ListWaitingNamespaces(); waiting.ok()) {
    for (const std::string& name_space : *waiting) Fill(name_space);
  }
}

void QuotaAdmitter::UpdateWaits(const std::vector<RecordPtr>& active) {
  for (const RecordPtr& record : active) {
    const auto limit = limits_.Of(record->experiment().spec().meta().namespace_()).running;
    if (!limit || !record->has_quota_wait() || limit == record->quota_wait().max_running())
      continue;
    store_.Mutate(
        record->experiment().id(),
        [limit, now = loop_.Now()](Record& stored) { return SetQuotaWait(stored, limit, now); },
        [](const absl::StatusOr<RecordPtr>& /*result*/) {});
  }
}

}  // namespace slipway::experiment
