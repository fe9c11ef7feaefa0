#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace slipway::submitter {

// Named values in the form of a process's environment: "name=value", each ended by a zero byte.
// More can be appended to a file of them while it is read. The supervisor uses this in place of
// protobuf, which would double its time to start.
class Fields {
 public:
  Fields() = default;
  explicit Fields(std::string bytes) : bytes_(std::move(bytes)) {}

  // A value ends at its first zero byte, as it would for exec.
  Fields& Add(absl::string_view name, const absl::AlphaNum& value);
  Fields& AddAll(absl::string_view name, const std::vector<std::string>& values);

  std::vector<std::string> All(absl::string_view name) const;
  // The first of that name; empty or zero if there is none.
  std::string Text(absl::string_view name) const;
  int64_t Number(absl::string_view name) const;
  // The last of that name; empty if there is none.
  std::string Last(absl::string_view name) const;

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

}  // namespace slipway::submitter
