#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace slipway::bench {

// What a process has taken so far.
struct Usage {
  double resident_megabytes = 0;
  // Resident, with each shared page divided among those that share it.
  double proportional_megabytes = 0;
  double peak_megabytes = 0;
  double read_megabytes = 0;
  double cpu_seconds = 0;
};

// A process that ends with this object, or with the thread that started it.
class Child {
 public:
  // Its output and errors go to a new file.
  static absl::StatusOr<std::unique_ptr<Child>> Start(const std::vector<std::string>& words,
                                                      const std::string& output_path);
  ~Child();

  bool HasEnded();
  // An error unless it exits with 0.
  absl::Status Wait();
  absl::StatusOr<Usage> Measure() const;

 private:
  explicit Child(int pid) : pid_(pid) {}

  int pid_;  // 0 once it has been waited for.
};

}  // namespace slipway::bench
