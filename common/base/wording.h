#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"

// The parts that messages about a user's input are made of.
namespace slipway {

// A user's text, cut short and safe for a terminal, with characters that cannot be seen escaped.
std::string Excerpt(absl::string_view text);

// The same between double quotes.
std::string Quote(absl::string_view text);

// "a, b or c".
std::string OneOf(absl::Span<const absl::string_view> choices);

// The choice that `word` is most likely a slip for, if any is near.
std::optional<absl::string_view> Nearest(absl::string_view word,
                                         absl::Span<const absl::string_view> choices);

// `did you mean "a"?` if a choice is near, else "write a, b or c".
std::string Suggest(absl::string_view word, absl::Span<const absl::string_view> choices);

// "has 70 tags; the limit is 64".
std::string OverLimit(size_t count, absl::string_view things, size_t limit);

}  // namespace slipway
