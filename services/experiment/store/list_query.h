#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "common/spec/filter.h"
#include "slipway/v1/experiment.pb.h"

// What a list asks of the store, and which parts of that its indexes serve.
namespace slipway::experiment {

enum class ListOrder { kCreation, kEndTime, kName };

// A place in the order of a list.
struct ListCursor {
  int64_t ordinal = 0;
  // What it is ordered by, unless that is creation: a name, or microseconds in decimal.
  std::string key;
};

struct ListQuery {
  Filter filter;
  ListOrder order = ListOrder::kCreation;
  // If set, the list is to be ordered by this series, which the store knows nothing of.
  std::string metric;
  bool descending = true;
  // The page may end after a long search, even if it is empty.
  bool may_end_early = false;
  v1::View view = v1::VIEW_FULL;
  // The `next` of the page before.
  std::optional<ListCursor> cursor;
  int limit = 1;
};

struct ListPage {
  // For any lighter view than the full one: VIEW_BASIC, with a summary of the last attempt.
  std::vector<v1::Experiment> experiments;
  // Nothing on the last page.
  std::optional<ListCursor> next;
  // The head of the event log in the snapshot that the page was read from.
  uint64_t sequence = 0;
};

// A filter of only AND, OR and equalities that indexes serve, which all that match `filter` match
// too. Nothing if there is none.
std::optional<Filter> IndexedPart(const Filter& filter);

// Both ends are included.
struct TimeRange {
  absl::Time first = absl::InfinitePast();
  absl::Time last = absl::InfiniteFuture();

  bool is_bounded() const {
    return first != absl::InfinitePast() || last != absl::InfiniteFuture();
  }
};

// Where a time of every experiment that matches lies.
TimeRange RangeOf(const Filter& filter, Filter::Field field);

// What the name of every experiment that matches starts with.
std::string NamePrefixOf(const Filter& filter);

}  // namespace slipway::experiment
