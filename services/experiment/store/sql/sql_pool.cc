#include "services/experiment/store/sql/sql_pool.h"

#include <chrono>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"

namespace slipway::experiment {

absl::Status SqlPool::Run(decltype(&Sql::Read) transact, Body body) {
  constexpr std::chrono::seconds kLongestWait(5);
  MutexLock lock(mutex_);
  if (!freed_.wait_for(lock, kLongestWait, [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
        return in_use_ < size_;
      })) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the store is overloaded: all ", size_,
                     " connections to its database are busy; try again"));
  }
  ++in_use_;
  std::unique_ptr<Sql> database;
  if (!idle_.empty()) {
    database = std::move(idle_.back());
    idle_.pop_back();
  }
  lock.unlock();

  const absl::Cleanup give_back = [&] {
    const MutexLock again(mutex_);
    --in_use_;
    if (database != nullptr) idle_.push_back(std::move(database));
    freed_.notify_one();
  };
  if (database == nullptr) {
    ASSIGN_OR_RETURN(database, connect_());
  }
  return (*database.*transact)([&] { body(*database); });
}

}  // namespace slipway::experiment
