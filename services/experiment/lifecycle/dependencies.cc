#include "services/experiment/lifecycle/dependencies.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/base/proto_time.h"
#include "common/spec/names.h"
#include "services/experiment/lifecycle/transition.h"
#include "services/experiment/model/job_home.h"
#include "services/experiment/model/record_state.h"

namespace slipway::experiment {
namespace {

// Empty if it has succeeded.
absl::string_view FailureOf(const Record* dependency) {
  if (dependency == nullptr || dependency->deleted()) return "was deleted";
  const v1::Phase phase = dependency->experiment().status().phase();
  if (phase == v1::PHASE_SUCCEEDED) return "";
  return phase == v1::PHASE_FAILED ? "has failed" : "was cancelled";
}

}  // namespace

bool IsSettled(const Record& dependency) {
  return dependency.deleted() || IsTerminal(dependency.experiment().status().phase());
}

Change NoteSettled(Record& record, const std::string& id, const Record* dependency,
                   absl::Time now) {
  if (!AwaitsDependencies(record)) return {};
  Transition transition(record, now);
  auto& all = *transition.status().mutable_dependencies();
  const auto found = std::ranges::find(all, id, &v1::Dependency::id);
  if (found == all.end() || found->succeeded()) return {};
  if (const absl::string_view failure = FailureOf(dependency); !failure.empty()) {
    record.set_stop_detail(absl::StrCat("its dependency ", found->name(), " (", id, ") ", failure));
    transition.Stop(v1::REASON_DEPENDENCY_FAILED);
    return transition.Finish();
  }
  found->set_succeeded(true);
  *record.mutable_dependency_homes(static_cast<int>(found - all.begin())) = HomeOf(*dependency);
  if (!AwaitsDependencies(record)) {
    // Its wait in the queue, and the limit on that, begin here.
    *transition.attempt().mutable_create_time() = ToProto(now);
    record.clear_wait();
    record.clear_outage();
  }
  transition.Refresh();
  return transition.Finish();
}

void NoteSettledBefore(Record& record, const std::string& id, const Record* dependency,
                       Change& change) {
  const Change later =
      NoteSettled(record, id, dependency, FromProto(record.experiment().create_time()));
  for (const v1::Event& event : later.events) {
    if (event.type() == v1::EVENT_TYPE_UPDATED) {
      change.events.back().set_message(event.message());
    } else {
      change.events.push_back(event);
    }
  }
}

}  // namespace slipway::experiment
