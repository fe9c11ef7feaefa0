#pragma once

#include <array>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "services/experiment/model/record.pb.h"

namespace slipway::experiment {

// Encrypts what the store must not hold in the clear, with AES-256-GCM. Thread-safe.
class Keyring {
 public:
  // Each word is long and random. The first encrypts, and all decrypt.
  explicit Keyring(const std::vector<std::string>& words);

  // The result opens only with the same `purpose`.
  std::string Seal(absl::string_view purpose, absl::string_view plain) const;
  // FAILED_PRECONDITION if no key fits. `purpose` names the value in that message.
  absl::StatusOr<std::string> Open(absl::string_view purpose, absl::string_view sealed) const;

 private:
  using Key = std::array<unsigned char, 32>;

  std::vector<Key> keys_;
};

// Moves a record's git credentials and its caller's environment into their sealed fields, and says
// whether there were any.
bool SealRecord(const Keyring& keyring, Record& record);
// Puts them back, where the record has no newer ones.
absl::Status UnsealRecord(const Keyring& keyring, Record& record);

}  // namespace slipway::experiment
