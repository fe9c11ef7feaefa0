#pragma once

#include <google/protobuf/map.h>

#include <string>

#include "absl/status/statusor.h"
#include "slipway/v1/target_service.pb.h"
#include "slipway/v1/template.pb.h"

// What each type of parameter accepts.
namespace slipway::experiment {

using Params = google::protobuf::Map<std::string, std::string>;

inline constexpr char kString[] = "string";
inline constexpr char kInteger[] = "integer";
inline constexpr char kNumber[] = "number";
inline constexpr char kChoice[] = "choice";
inline constexpr char kCommand[] = "command";
inline constexpr char kPreset[] = "preset";

// Whether an empty value is no value, and not the empty text.
bool EmptyIsUnset(const v1::Parameter& parameter);

// What `value` puts into a spec. An error continues a sentence whose subject is the parameter.
absl::StatusOr<std::string> ReadValue(const v1::Parameter& parameter, const std::string& value,
                                      const v1::Target& target);

// Text for a spec in place of a value that is missing or refused, so that the rest can be checked.
std::string StandIn(const v1::Parameter& parameter);

// A user's text, cut short and quoted for a message.
std::string Quoted(absl::string_view text);

}  // namespace slipway::experiment
