#pragma once

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace slipway::experiment::tables {

// A message from the bytes of a column.
template <typename Message>
absl::StatusOr<Message> Parse(absl::string_view bytes) {
  Message message;
  if (message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return message;
  return absl::DataLossError(absl::StrCat("a stored ", message.GetTypeName(), " is unreadable"));
}

}  // namespace slipway::experiment::tables
