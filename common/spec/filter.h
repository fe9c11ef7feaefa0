#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "slipway/v1/event.pb.h"

// Filters over experiments and their events, in the language of AIP-160.
namespace slipway {

// A tree of tests. The empty one matches everything.
struct Filter {
  enum class Kind { kAnd, kOr, kNot, kTest };
  enum class Field {
    kId,
    kName,
    kNamespace,
    kOwner,
    kTarget,
    kTag,
    kLabel,
    kPhase,
    kReason,
    kType,
    // The times come last.
    kCreateTime,
    kStartTime,
    kEndTime
  };
  enum class Relation { kEquals, kStartsWith, kEndsWith, kContains, kBefore, kAfter };

  static Filter Equals(Field field, std::string text) {
    return {.kind = Kind::kTest, .field = field, .text = std::move(text)};
  }
  static Filter Equals(Field field, int number) {
    return {.kind = Kind::kTest, .field = field, .number = number};
  }

  bool empty() const { return kind == Kind::kAnd && operands.empty(); }

  Kind kind = Kind::kAnd;
  std::vector<Filter> operands;

  // The rest is of a test. A field with no value passes none.
  Field field = Field::kId;
  // Of a label.
  std::string key;
  Relation relation = Relation::kEquals;
  // Whichever of these the field's type is compared with.
  std::string text;
  int number = 0;
  absl::Time time;
};

// Only events have a `type`.
enum class FilterOver { kExperiments, kEvents };

// An error is a BadRequest about the field "filter".
absl::StatusOr<Filter> ParseFilter(absl::string_view text, FilterOver over);

// Whether the experiment matches as the event leaves it.
bool Matches(const Filter& filter, const v1::Event& event);
// Whether it existed and matched before the event.
bool MatchedBefore(const Filter& filter, const v1::Event& event);

// Sets the fields of `event` that describe the experiment.
void DescribeSubject(const v1::Experiment& experiment, v1::Event& event);

}  // namespace slipway
