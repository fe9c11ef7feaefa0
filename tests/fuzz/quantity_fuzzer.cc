#include <cmath>
#include <cstdint>

#include "absl/strings/numbers.h"
#include "common/spec/quantity.h"
#include "tests/fuzz/require.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using slipway::Require;
  const absl::string_view text(reinterpret_cast<const char*>(data), size);
  const absl::StatusOr<int64_t> millis = slipway::ParseQuantityMillis(text);
  const absl::StatusOr<int64_t> whole = slipway::ParseQuantity(text);
  Require(millis.ok() == whole.ok(), "both parsers accept the same texts");
  if (!millis.ok()) {
    Require(!millis.status().message().empty(), "a refusal says why");
    return 0;
  }
  Require(*millis >= 0, "no quantity is negative");
  Require(*whole * 1000 >= *millis && *whole * 1000 - *millis < 1000, "whole units round up");
  Require(slipway::ParseQuantity(slipway::FormatBytes(*whole)) == whole,
          "formatted bytes read back the same");
  if (double number = 0; absl::SimpleAtod(text, &number)) {
    const double error = std::abs(static_cast<double>(*millis) - number * 1000);
    Require(error <= 1 + number * 1e-9, "a plain number has the value that strtod gives it");
  }
  return 0;
}
