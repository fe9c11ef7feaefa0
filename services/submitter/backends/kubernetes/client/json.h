#pragma once

#include <cstdint>
#include <initializer_list>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

// Kubernetes objects as JSON. A server leaves out whatever is empty, so reading a field that is
// missing, or of another type, gives the empty value.
namespace slipway::submitter::kubernetes {

using Json = nlohmann::json;
using JsonPath = std::initializer_list<const char*>;

// Null if it is missing, which a loop treats as an empty list.
const Json& Field(const Json& object, JsonPath path);
const std::string& Text(const Json& object, JsonPath path);
int64_t Number(const Json& object, JsonPath path);
bool IsTrue(const Json& object, JsonPath path);
// absl::InfinitePast() if it is missing.
absl::Time TimeAt(const Json& object, JsonPath path);

// The entry of `status.conditions` with this type and status, or null.
const Json& Condition(const Json& object, absl::string_view type,
                      absl::string_view status = "True");

// Null if `text` is not JSON.
Json ParseJson(absl::string_view text);
std::string Serialize(const Json& value);

// One YAML document, with plain scalars typed as kubectl types them.
absl::StatusOr<Json> ParseYaml(const std::string& text);

}  // namespace slipway::submitter::kubernetes
