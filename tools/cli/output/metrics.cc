#include "tools/cli/output/metrics.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tools/cli/output/table.h"

namespace slipway::cli {

std::string DescribeMetrics(const v1::Metrics& metrics, const View& view) {
  Table table({"METRIC", "LATEST", "STEP"});
  for (const v1::Series& series : metrics.series()) {
    if (series.values().empty() || series.steps().empty()) continue;
    table.Add({{series.name()},
               {absl::StrCat(*series.values().rbegin())},
               {absl::StrFormat("%.15g", *series.steps().rbegin())}});
  }
  std::string text = metrics.series().empty() ? "" : "\n" + table.Render(view.paint);
  for (const std::string& warning : metrics.warnings()) {
    absl::StrAppend(&text, view.paint(Style::kYellow, "warning:"), " metrics: ", Printable(warning),
                    "\n");
  }
  return text;
}

}  // namespace slipway::cli
