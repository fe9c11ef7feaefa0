#include "tools/cli/output/table.h"

#include <algorithm>

#include "common/base/text.h"

namespace slipway::cli {
namespace {

constexpr size_t kGap = 2;
// On a terminal too narrow for this much of the last column, rows wrap.
constexpr size_t kLeastLastColumn = 20;

size_t Characters(const std::string& utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

Table::Table(const std::vector<std::string>& headings) : rows_(1) {
  for (const std::string& heading : headings) rows_[0].emplace_back(heading, Style::kBold);
}

std::string Table::Render(const Painter& paint, size_t width) const {
  struct Column {
    size_t index;
    size_t width;
  };
  std::vector<Column> columns;
  for (size_t index = 0; index < rows_[0].size(); ++index) {
    size_t widest = 0;
    for (size_t row = 1; row < rows_.size(); ++row) {
      widest = std::max(widest, Characters(rows_[row][index].text));
    }
    if (widest > 0) columns.push_back({index, std::max(widest, Characters(rows_[0][index].text))});
  }

  std::string lines;
  for (const std::vector<Cell>& row : rows_) {
    size_t used = 0;
    for (const Column& column : columns) {
      const Cell& cell = row[column.index];
      std::string text = cell.text.empty() ? "-" : cell.text;
      if (&column != &columns.back()) {
        lines += paint(cell.style, text) + std::string(column.width + kGap - Characters(text), ' ');
        used += column.width + kGap;
        continue;
      }
      if (width != 0) text = Abridge(text, std::max(width, used + kLeastLastColumn) - used);
      lines += paint(cell.style, text) + "\n";
    }
  }
  return lines;
}

}  // namespace slipway::cli
