#include "common/spec/filter.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "common/base/proto_time.h"
#include "common/spec/names.h"

namespace slipway {
namespace {

bool TextPasses(const Filter& test, const std::string& text) {
  switch (test.relation) {
    case Filter::Relation::kStartsWith:
      return absl::StartsWith(text, test.text);
    case Filter::Relation::kEndsWith:
      return absl::EndsWith(text, test.text);
    case Filter::Relation::kContains:
      return absl::StrContains(text, test.text);
    default:
      return text == test.text;
  }
}

bool TimePasses(const Filter& test, const google::protobuf::Timestamp& stamp) {
  const absl::Time time = FromProto(stamp);
  if (test.relation == Filter::Relation::kBefore) return time < test.time;
  return test.relation == Filter::Relation::kAfter ? time > test.time : time == test.time;
}

bool EventPasses(const Filter& test, const v1::Event& event) {
  switch (test.field) {
    case Filter::Field::kId:
      return TextPasses(test, event.experiment_id());
    case Filter::Field::kName:
      return TextPasses(test, event.name());
    case Filter::Field::kNamespace:
      return TextPasses(test, event.namespace_());
    case Filter::Field::kOwner:
      return TextPasses(test, event.owner());
    case Filter::Field::kTarget:
      return TextPasses(test, event.target());
    case Filter::Field::kTag:
      return std::ranges::any_of(event.tags(),
                                 [&test](const std::string& tag) { return TextPasses(test, tag); });
    case Filter::Field::kLabel: {
      const auto label = event.labels().find(test.key);
      return label != event.labels().end() && TextPasses(test, label->second);
    }
    case Filter::Field::kPhase:
      return event.phase() == test.number;
    case Filter::Field::kReason:
      return event.reason() == test.number;
    case Filter::Field::kType:
      return event.type() == test.number;
    case Filter::Field::kCreateTime:
      return event.has_create_time() && TimePasses(test, event.create_time());
    case Filter::Field::kStartTime:
      return event.has_start_time() && TimePasses(test, event.start_time());
    case Filter::Field::kEndTime:
      return event.has_end_time() && TimePasses(test, event.end_time());
  }
  return false;
}

}  // namespace

bool Matches(const Filter& filter, const v1::Event& event) {
  const auto matches = [&event](const Filter& operand) { return Matches(operand, event); };
  switch (filter.kind) {
    case Filter::Kind::kAnd:
      return std::ranges::all_of(filter.operands, matches);
    case Filter::Kind::kOr:
      return std::ranges::any_of(filter.operands, matches);
    case Filter::Kind::kNot:
      return std::ranges::none_of(filter.operands, matches);
    case Filter::Kind::kTest:
      break;
  }
  return EventPasses(filter, event);
}

bool MatchedBefore(const Filter& filter, const v1::Event& event) {
  if (event.type() == v1::EVENT_TYPE_CREATED) return false;
  v1::Event before = event;
  before.set_phase(event.previous_phase());
  before.set_reason(event.previous_reason());
  if (before.phase() == v1::PHASE_PENDING) before.clear_start_time();
  if (!IsTerminal(before.phase())) before.clear_end_time();
  if (event.has_previous()) {
    before.set_name(event.previous().name());
    before.set_target(event.previous().target());
    *before.mutable_tags() = event.previous().tags();
    *before.mutable_labels() = event.previous().labels();
  }
  return Matches(filter, before);
}

void DescribeSubject(const v1::Experiment& experiment, v1::Event& event) {
  const v1::Meta& meta = experiment.spec().meta();
  const v1::ExperimentStatus& status = experiment.status();
  event.set_experiment_id(experiment.id());
  event.set_namespace_(meta.namespace_());
  event.set_name(meta.name());
  event.set_owner(experiment.owner());
  event.set_target(experiment.target());
  *event.mutable_tags() = meta.tags();
  *event.mutable_labels() = meta.labels();
  event.set_phase(status.phase());
  event.set_reason(status.reason());
  *event.mutable_create_time() = experiment.create_time();
  if (status.has_start_time()) *event.mutable_start_time() = status.start_time();
  if (status.has_end_time()) *event.mutable_end_time() = status.end_time();
}

}  // namespace slipway
