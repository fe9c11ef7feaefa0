#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

// Returns from the enclosing function if `expression`, an absl::Status, is an error.
#define RETURN_IF_ERROR(expression)                                     \
  do {                                                                  \
    if (absl::Status macro_status = (expression); !macro_status.ok()) { \
      return macro_status;                                              \
    }                                                                   \
  } while (false)

// Moves the value of `expression`, an absl::StatusOr, into `target`, or returns its error.
#define ASSIGN_OR_RETURN(target, expression) \
  SLIPWAY_ASSIGN_OR_RETURN(SLIPWAY_JOIN(macro_result_, __LINE__), target, expression)

#define SLIPWAY_JOIN_TOKENS(a, b) a##b
#define SLIPWAY_JOIN(a, b) SLIPWAY_JOIN_TOKENS(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define SLIPWAY_ASSIGN_OR_RETURN(result, target, expression) \
  auto result = (expression);                                \
  if (!result.ok()) return std::move(result).status();       \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
