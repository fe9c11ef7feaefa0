#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "gateway/http/types.h"

// The object that Submarine wraps every answer in.
namespace slipway::gateway::submarine {

inline constexpr char kContentType[] = "application/json; charset=utf-8";

// What comes before and after the JSON of a result.
inline constexpr char kSuccessBegin[] =
    R"({"status":"OK","code":200,"success":true,"message":null,"result":)";
inline constexpr char kSuccessEnd[] = R"(,"attributes":{}})";

Response Success(absl::string_view result_json);

// The message lists every violation of a bad spec, as Submarine's clients show nothing else.
Response Failure(const Refusal& refusal);
Response Failure(const absl::Status& status);

// NOT_FOUND in the words that Submarine's clients compare; any other status as it is.
absl::Status AboutExperiment(const absl::Status& status);

// The same for a spec that names an environment that there is not.
absl::Status AboutEnvironment(const absl::Status& status);

std::string Quoted(absl::string_view text);

}  // namespace slipway::gateway::submarine
