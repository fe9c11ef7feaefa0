#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "common/base/mutex.h"
#include "services/experiment/store/sql/sql.h"

namespace slipway::experiment {

// At most `size` connections to one database, made as they are needed. Thread-safe.
class SqlPool {
 public:
  using Connect = std::function<absl::StatusOr<std::unique_ptr<Sql>>()>;
  using Body = absl::FunctionRef<void(Sql&)>;

  SqlPool(Connect connect, int size) : connect_(std::move(connect)), size_(size) {}

  // As those of Sql. RESOURCE_EXHAUSTED if no connection comes free within seconds.
  absl::Status Read(Body body) { return Run(&Sql::Read, body); }
  absl::Status Write(Body body) { return Run(&Sql::Write, body); }

 private:
  absl::Status Run(decltype(&Sql::Read) transact, Body body);

  const Connect connect_;
  const int size_;

  Mutex mutex_;
  std::condition_variable freed_;
  int in_use_ ABSL_GUARDED_BY(mutex_) = 0;
  std::vector<std::unique_ptr<Sql>> idle_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace slipway::experiment
