#pragma once

#include <map>
#include <string>
#include <vector>

#include "services/experiment/templates/shell_command.h"
#include "services/experiment/templates/spec_tree.h"
#include "slipway/v1/template.pb.h"

namespace slipway::experiment {

// A field of a template's spec that parameters decide.
struct Blank {
  Leaf leaf;
  // The `text` of a placeholder's piece is empty.
  std::vector<Piece> pieces;

  // Whether one placeholder is the whole field.
  bool is_whole() const { return pieces.size() == 1; }
};

// The parameters of one template, and where they stand in a spec.
class Placeholders {
 public:
  // `definition` must outlive this.
  explicit Placeholders(const v1::Template& definition);

  // Null if there is none.
  const v1::Parameter* Find(const std::string& name) const;

  // `{{x}}` means the parameter "PATH:x", else "x". Braces around anything else are text, unless
  // that looks like a name, which is then a piece of an undeclared parameter. A field with no
  // placeholder is a whole blank if a parameter is named after its path.
  std::vector<Blank> BlanksOf(Tree& spec) const;

 private:
  std::vector<Piece> Split(absl::string_view text, const std::string& path) const;

  std::map<std::string, const v1::Parameter*> parameters_;
};

// Whether the field at `path` is write-only.
bool IsCredential(const std::string& path);

}  // namespace slipway::experiment
