#include "services/experiment/store/store.h"

#include <future>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"

namespace slipway::experiment {

absl::Status NoSuchExperiment(const std::string& id) {
  return absl::NotFoundError(absl::StrCat("there is no experiment \"", Abridge(id, 80), "\""));
}

absl::Status CursorBelowFloor(uint64_t cursor) {
  return absl::OutOfRangeError(absl::StrCat(
      "after_sequence: ", cursor,
      " is older than the events that are kept, or from before a restore; list again and watch "
      "from there"));
}

absl::StatusOr<RecordPtr> Await(const std::function<void(Store::Done)>& start) {
  const auto result = std::make_shared<std::promise<absl::StatusOr<RecordPtr>>>();
  auto future = result->get_future();
  start([result](absl::StatusOr<RecordPtr> record) { result->set_value(std::move(record)); });
  return future.get();
}

}  // namespace slipway::experiment
