#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "tools/cli/output/words.h"

namespace slipway::cli {

struct Cell {
  // NOLINTNEXTLINE(google-explicit-constructor): a row reads best as a list of its texts.
  Cell(absl::string_view text, Style style = Style::kPlain) : text(Printable(text)), style(style) {}

  std::string text;
  Style style;
};

// Aligned columns, with "-" in an empty cell. A column that is empty in every row is left out.
class Table {
 public:
  explicit Table(const std::vector<std::string>& headings);

  // One cell for each heading.
  void Add(std::vector<Cell> row) { rows_.push_back(std::move(row)); }

  // With a `width` other than 0, the last column is cut to fit so many characters.
  std::string Render(const Painter& paint, size_t width = 0) const;

 private:
  // The headings first.
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace slipway::cli
