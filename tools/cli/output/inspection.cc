#include "tools/cli/output/inspection.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/spec/names.h"
#include "common/spec/quantity.h"
#include "tools/cli/output/table.h"

namespace slipway::cli {

UseWords::UseWords(const v1::ResourceUse& use) {
  if (use.has_cpu_cores()) cpu = absl::StrFormat("%.2f", use.cpu_cores());
  if (use.has_cpu_seconds()) cpu_time = ShortDuration(absl::Seconds(use.cpu_seconds()));
  if (use.has_memory_bytes()) memory = FormatRoundedBytes(use.memory_bytes());
  if (use.has_peak_memory_bytes()) peak_memory = FormatRoundedBytes(use.peak_memory_bytes());
  if (use.has_gpu_percent()) gpu = absl::StrFormat("%.0f%%", use.gpu_percent());
  if (use.has_gpu_memory_bytes()) gpu_memory = FormatRoundedBytes(use.gpu_memory_bytes());
}

std::string DescribeUse(const std::vector<MeasuredExperiment>& measured, const View& view) {
  Table table({"ID", "NAME", "REPLICA", "CPUS", "CPU TIME", "MEMORY", "PEAK MEMORY", "GPU",
               "GPU MEMORY", "MESSAGE"});
  for (const auto& [experiment, report] : measured) {
    for (const v1::ReplicaUse& replica : report.replicas()) {
      const UseWords use(replica.use());
      table.Add({{experiment.id()},
                 {experiment.spec().meta().name()},
                 {replica.role().empty() ? "" : ReplicaName(replica.role(), replica.index())},
                 {use.cpu},
                 {use.cpu_time},
                 {use.memory},
                 {use.peak_memory},
                 {use.gpu},
                 {use.gpu_memory},
                 {replica.error()}});
    }
  }
  return table.Render(view.paint, view.width);
}

std::string DescribeStacks(const google::protobuf::RepeatedPtrField<v1::Stack>& stacks,
                           bool auxiliary_too, const Painter& paint) {
  std::string text;
  for (const v1::Stack& stack : stacks) {
    if (stack.auxiliary() && !auxiliary_too) continue;
    std::string heading = absl::StrJoin(stack.processes(), ", ");
    if (stack.count() > stack.processes_size()) {
      absl::StrAppend(&heading, " and ", stack.count() - stack.processes_size(), " more");
    }
    absl::StrAppend(&text, "\n",
                    paint(stack.auxiliary() ? Style::kDim : Style::kBold, Printable(heading)),
                    stack.differs() ? "  " + paint(Style::kRed, "<- differs") : "", "\n");
    for (const std::string& frame : stack.frames()) {
      absl::StrAppend(&text, "  ", Printable(frame), "\n");
    }
  }
  return text;
}

}  // namespace slipway::cli
