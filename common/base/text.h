#pragma once

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"

namespace slipway {

bool IsUtf8(absl::string_view bytes);

// `bytes` with U+FFFD for each byte that is not UTF-8. One such byte in a protobuf string makes
// the whole message unreadable, so all text from outside passes through here.
std::string ToUtf8(absl::string_view bytes);

// Valid UTF-8 of at most `max_bytes` (3 or more), which ends in "..." if anything was cut.
std::string Abridge(absl::string_view bytes, size_t max_bytes);

// `length` characters from the system's secure generator: lower-case letters and digits, 5 bits
// each, fit for a DNS label.
std::string RandomName(size_t length);

}  // namespace slipway
