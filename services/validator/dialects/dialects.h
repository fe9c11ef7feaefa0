#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "services/validator/tree/node.h"
#include "services/validator/tree/report.h"

// Rewrites the other forms that a spec may have into that of spec.proto. Whatever has the wrong
// shape, or is in no dialect, is left for Decode to refuse.
namespace slipway::validator {

// Takes the spec out of a response of Slipway's API or Submarine's, if that is what `root` is.
void Unwrap(Node& root);

// Takes a mapping. Doing it twice changes nothing.
void TranslateDialects(Node& spec, Report& report);

// The parts of TranslateDialects.
void TranslateJobForm(Node& spec, Report& report);
void TranslateEnvironment(Node& environment, const std::string& path, Report& report);
void TranslateTaskResources(Node& task, const std::string& path, Report& report);

// Removes an entry, and returns it unless it is blank.
std::optional<Node> TakeIfSet(Node& map, absl::string_view key);

// The mapping under `key`, made if there is none. Null if something else is there.
Node* MapUnder(Node& map, absl::string_view key);

// Puts `value`, from the field `from`, into `map` as the field `to`, whose last part is its key.
// Refuses it if another value is there.
void MoveInto(Node* map, std::optional<Node> value, const std::string& from, const std::string& to,
              Report& report);

}  // namespace slipway::validator
