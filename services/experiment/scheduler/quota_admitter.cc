#include "services/experiment/scheduler/quota_admitter.h"

#include <utility>

#include "absl/time/clock.h"
#include "services/experiment/scheduler/policy/quota.h"

namespace slipway::experiment {
namespace {

constexpr absl::Duration kFillInterval = absl::Seconds(5);

}  // namespace

QuotaAdmitter::QuotaAdmitter(Store& store, NamespaceLimits limits)
    : store_(store), limits_(std::move(limits)) {
  store_.SetLimits(limits_);
  store_.AddListener([this](const RecordPtr& record, const Change& /*change*/) {
    const std::string& name_space = record->experiment().spec().meta().namespace_();
    if (limits_.Of(name_space).running && PlaceOf(*record) == Place::kNone) {
      loop_.Post([this, name_space] { Fill(name_space); });
    }
  });
}

void QuotaAdmitter::Start() {
  loop_.Post([this] { RewordHolds(); });
  loop_.Post([this] { FillAll(); });
  loop_.Start();
}

// One place at a time, so that namespaces take turns.
void QuotaAdmitter::Fill(const std::string& name_space) {
  if (Await([&](Store::Done done) { store_.GivePlace(name_space, std::move(done)); }).ok()) {
    loop_.Post([this, name_space] { Fill(name_space); });
  }
}

void QuotaAdmitter::FillAll() {
  if (const auto waiting = store_.ListWaitingNamespaces(); waiting.ok()) {
    for (const std::string& name_space : *waiting) Fill(name_space);
  }
  loop_.At(absl::Now() + kFillInterval, [this] { FillAll(); });
}

void QuotaAdmitter::RewordHolds() {
  const absl::StatusOr<std::vector<RecordPtr>> active = store_.ListActive();
  if (!active.ok()) return;
  for (const RecordPtr& record : *active) {
    const auto places = limits_.Of(record->experiment().spec().meta().namespace_()).running;
    if (!places || PlaceOf(*record) != Place::kAwaited) continue;
    const std::string hold = DescribeHold(*record, *places);
    if (hold == record->hold()) continue;
    store_.Mutate(
        record->experiment().id(),
        [hold](Record& stored) { return SetHold(stored, hold, absl::Now()); },
        [](const absl::StatusOr<RecordPtr>& /*result*/) {});
  }
}

}  // namespace slipway::experiment
