#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "services/validator/tree/node.h"

namespace slipway::v1 {
class ValidateSpecResponse;
}  // namespace slipway::v1

namespace slipway::validator {

// "meta.name" from "meta" and "name". A long key is cut short.
std::string Path(absl::string_view parent, absl::string_view key);
// "meta.tags[2]".
std::string Path(absl::string_view parent, int index);

// What is wrong with one spec. A description continues a sentence whose subject is the field.
class Report {
 public:
  // Notes where a field is written. A finding with no place of its own gets that of its field, or
  // of the nearest field around it.
  void Locate(const std::string& field, TextPosition place);

  void Refuse(const std::string& field, std::string description, TextPosition place = {});
  void Warn(const std::string& field, std::string description, TextPosition place = {});

  // Notes that the author wrote a field that could not be read, and has been told so. Refusals of
  // it and of its parts are dropped from then on: they would only say that it is missing.
  void MarkUnread(const std::string& field);
  bool IsUnread(absl::string_view field) const;

  bool ok() const { return violations_.kept.empty(); }

  // Writes the findings in the order of the text.
  void WriteTo(v1::ValidateSpecResponse& response) &&;

 private:
  struct Finding {
    std::string field;
    std::string description;
    TextPosition place;
  };

  struct Findings {
    void Add(Finding finding);

    std::vector<Finding> kept;
    size_t left_out = 0;
  };

  TextPosition PlaceOf(absl::string_view field) const;
  void Arrange(std::vector<Finding>& findings) const;

  std::map<std::string, TextPosition, std::less<>> places_;
  std::set<std::string, std::less<>> unread_;
  Findings violations_;
  Findings warnings_;
};

}  // namespace slipway::validator
