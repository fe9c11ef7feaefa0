#include "services/experiment/store/store.h"

#include "absl/strings/str_cat.h"
#include "common/base/text.h"

namespace slipway::experiment {

absl::Status NoSuchExperiment(const std::string& id) {
  return absl::NotFoundError(absl::StrCat("there is no experiment \"", Abridge(id, 80), "\""));
}

absl::Status NoSuchSweep(const std::string& id) {
  return absl::NotFoundError(absl::StrCat("there is no sweep \"", Abridge(id, 80), "\""));
}

absl::Status CursorBelowFloor(uint64_t cursor) {
  return absl::OutOfRangeError(absl::StrCat(
      "after_sequence: ", cursor,
      " is older than the events that are kept, or from before a restore; list again and watch "
      "from there"));
}

RecordStore::DoneAll DoneWithOne(RecordStore::Done done) {
  return [done = std::move(done)](const absl::StatusOr<std::vector<RecordPtr>>& records) {
    if (!records.ok()) return done(records.status());
    done(records->empty() ? nullptr : records->front());
  };
}

void RecordStore::Insert(Record record, Change change, std::optional<RequestKey> request,
                         Admit admit, Done done) {
  std::vector<Insertion> one;
  one.push_back({std::move(record), std::move(change), std::move(request), std::move(admit)});
  InsertAll(std::move(one), DoneWithOne(std::move(done)));
}

absl::StatusOr<RecordPtr> Await(const std::function<void(Store::Done)>& start) {
  return FutureOf<RecordPtr>(start).get();
}

}  // namespace slipway::experiment
