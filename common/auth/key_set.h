#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace slipway {

// The public keys of a JWKS (RFC 7517). Each is for one algorithm, which a token cannot choose: the
// key's `alg`, or else RS256 for RSA and the one that goes with its curve.
class KeySet {
 public:
  // Leaves out keys that cannot check signatures, and fails if none remains.
  static absl::StatusOr<KeySet> Parse(const std::string& json);

  // NOT_FOUND if a newer set might have the key, else UNAUTHENTICATED. With an empty `key_id`,
  // every key is tried. The arguments are the fields of one Jwt; `message` is its `signed_part`.
  absl::Status Verify(const std::string& key_id, const std::string& algorithm,
                      absl::string_view message, const std::string& signature) const;

 private:
  class Key;
  std::vector<std::shared_ptr<const Key>> keys_;
};

}  // namespace slipway
