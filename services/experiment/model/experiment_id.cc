#include "services/experiment/model/experiment_id.h"

#include "absl/strings/str_cat.h"
#include "common/base/mutex.h"
#include "common/base/text.h"

namespace slipway::experiment {

// Ids that are made together begin alike, so that a commit rewrites one page of each index on them,
// and not one for each id.
std::string NewExperimentId() {
  constexpr int kIdsInRun = 64;
  constexpr size_t kLength = 12;
  constexpr size_t kSharedLength = 3;
  static Mutex mutex;
  static std::string shared;
  static int left = 0;
  const std::string random = RandomName(kLength);
  const MutexLock lock(mutex);
  if (left-- == 0) {
    shared = random.substr(0, kSharedLength);
    left = kIdsInRun - 1;
  }
  return absl::StrCat("x-", shared, random.substr(kSharedLength));
}

}  // namespace slipway::experiment
