#include "tools/cli/output/describe.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "common/base/proto_time.h"
#include "common/spec/names.h"
#include "tools/cli/output/inspection.h"
#include "tools/cli/output/table.h"

namespace slipway::cli {
namespace {

std::string ReasonOrNothing(v1::Reason reason) {
  return reason == v1::REASON_UNSPECIFIED ? "" : ReasonWord(reason);
}

// How long a status, an attempt or a replica has run. Empty if it never started.
template <typename Timed>
std::string RunTime(const Timed& timed, absl::Time now) {
  if (!timed.has_start_time()) return "";
  const absl::Time end = timed.has_end_time() ? FromProto(timed.end_time()) : now;
  return ShortDuration(end - FromProto(timed.start_time()));
}

template <typename Map>
auto Sorted(const Map& map) {
  return std::map<std::string, typename Map::mapped_type>(map.begin(), map.end());
}

// A TaskSpec's or a Meta's.
template <typename Holder>
std::string CommandOf(const Holder& holder) {
  if (!holder.cmd().empty()) return holder.cmd();
  std::vector<std::string> words(holder.command().begin(), holder.command().end());
  if (words.empty() && !holder.args().empty()) words.emplace_back("...");
  words.insert(words.end(), holder.args().begin(), holder.args().end());
  return absl::StrJoin(words, " ");
}

std::string Field(absl::string_view label, absl::string_view value, const View& view) {
  if (value.empty()) return "";
  return absl::StrCat(view.paint(Style::kDim, absl::StrFormat("%-11s", label)), Printable(value),
                      "\n");
}

std::string DescribeTimes(const v1::Experiment& experiment, const View& view) {
  const v1::ExperimentStatus& status = experiment.status();
  const absl::Time created = FromProto(experiment.create_time());
  std::string text =
      Field("Created",
            absl::StrCat(ClockTime(created, view.now), " (", ShortDuration(view.now - created),
                         " ago) by ", experiment.owner()),
            view);
  text += Field(status.has_end_time() ? "Ran for" : "Runs for", RunTime(status, view.now), view);
  if (status.has_retry_time()) {
    text += Field("Retries in", ShortDuration(FromProto(status.retry_time()) - view.now), view);
  }
  return text;
}

std::string DescribeSpec(const v1::ExperimentSpec& spec, const View& view) {
  const v1::Meta& meta = spec.meta();
  std::string text = Field("Namespace", meta.namespace_(), view);
  text += Field("Target", meta.target(), view);
  text += Field("Tags", absl::StrJoin(meta.tags(), ", "), view);
  text +=
      Field("Labels", absl::StrJoin(Sorted(meta.labels()), ", ", absl::PairFormatter("=")), view);
  text += Field("Annotations",
                absl::StrJoin(Sorted(meta.annotations()), ", ", absl::PairFormatter("=")), view);
  text += Field("Priority", meta.priority() == 0 ? "" : absl::StrCat(meta.priority()), view);
  if (meta.has_preemptible())
    text += Field("Queue", meta.preemptible() ? "preemptible" : "not preemptible", view);
  text += Field("Framework", meta.framework(), view);
  text += Field("Image", spec.environment().image(), view);
  text += Field("Command", CommandOf(meta), view);
  absl::string_view label = "Roles";
  for (const auto& [role, task] : Sorted(spec.spec())) {
    std::string line = absl::StrCat(task.replicas(), " x ", role);
    if (!task.resources().empty()) absl::StrAppend(&line, " (", task.resources(), ")");
    if (task.background()) line += " in the background";
    if (!CommandOf(task).empty()) absl::StrAppend(&line, ": ", CommandOf(task));
    text += Field(std::exchange(label, ""), line, view);
  }
  return text;
}

std::string CodeOf(const v1::Experiment& experiment) {
  constexpr size_t kShownDigits = 12;
  const v1::CodeSpec& code = experiment.spec().code();
  if (!code.snapshot().empty()) return "snapshot " + code.snapshot().substr(0, kShownDigits);
  const std::string& commit = experiment.status().code_commit();
  const std::string& version = commit.empty() ? code.git().branch() : commit;
  return version.empty() ? code.git().url() : absl::StrCat(code.git().url(), " at ", version);
}

std::string DescribeOrigins(const v1::Experiment& experiment, const View& view) {
  const v1::TemplateOrigin& origin = experiment.template_();
  const std::string& image = experiment.resolved_environment().image();
  return Field("Template",
               origin.name().empty()
                   ? ""
                   : absl::StrCat(origin.name(), ", revision ", origin.revision()),
               view) +
         Field("Env",
               experiment.spec().environment().name() + (image.empty() ? "" : " (" + image + ")"),
               view) +
         Field("Code", CodeOf(experiment), view);
}

std::string DescribeRelations(const v1::Experiment& experiment, const View& view) {
  std::string text;
  if (!experiment.sweep_id().empty()) {
    text =
        Field("Sweep", absl::StrCat(experiment.sweep_id(), ", trial ", experiment.trial()), view);
  }
  absl::string_view label = "After";
  for (const v1::Dependency& dependency : experiment.status().dependencies()) {
    text += Field(std::exchange(label, ""),
                  absl::StrCat(dependency.name(), " (", dependency.id(), ")",
                               dependency.succeeded() ? ", which has succeeded" : ""),
                  view);
  }
  return text + Field("Continues", experiment.resumed_from(), view) +
         Field("Resumed as", experiment.status().resumed_as(), view);
}

std::string DescribePlaces(const v1::ExperimentStatus& status, const View& view) {
  return Field("Directory", status.working_directory(), view) +
         Field("Files", status.job_directory(), view);
}

std::string DescribeCause(const v1::Experiment& experiment, const View& view) {
  const auto& attempts = experiment.status().attempts();
  const v1::Phase phase = experiment.status().phase();
  if (phase != v1::PHASE_FAILED && phase != v1::PHASE_RESTARTING) return "";
  const auto ended =
      std::find_if(attempts.rbegin(), attempts.rend(),
                   [](const v1::Attempt& attempt) { return attempt.has_end_time(); });
  if (ended == attempts.rend() || !ended->has_cause()) return "";
  const v1::Cause& cause = ended->cause();
  const std::string replica = Printable(ReplicaName(cause.role(), cause.index()));
  const bool has_lines = !cause.last_log_lines().empty();
  std::string text = DescribeStacks(cause.stacks(), /*auxiliary_too=*/false, view.paint);
  if (!has_lines && !ended->summarized()) {
    return absl::StrCat(text, "\n", replica, " wrote no output.\n");
  }
  absl::StrAppend(&text, "\nThe last output of ", replica, has_lines ? ":\n" : " is not shown.\n");
  for (const std::string& line : cause.last_log_lines()) {
    absl::StrAppend(&text, view.paint(Style::kDim, "  | "), Printable(line), "\n");
  }
  const std::string hint = absl::StrCat("All of it: slipway logs ", experiment.id(), " ", replica,
                                        " --attempt ", ended->number());
  return absl::StrCat(text, view.paint(Style::kDim, Printable(hint)), "\n");
}

std::string DescribeAttempts(const v1::ExperimentStatus& status, const View& view) {
  if (status.attempts_size() < 2) return "";
  Table table({"ATTEMPT", "STARTED", "RAN", "REASON", "MEMORY", "MESSAGE"});
  for (const v1::Attempt& attempt : status.attempts()) {
    const std::string started =
        attempt.has_start_time() ? ClockTime(FromProto(attempt.start_time()), view.now) : "";
    table.Add({{absl::StrCat(attempt.number())},
               {started},
               {RunTime(attempt, view.now)},
               {ReasonOrNothing(attempt.reason())},
               {absl::StrJoin(Sorted(attempt.grown_memory()), ",", absl::PairFormatter("="))},
               {attempt.message()}});
  }
  return "\n" + table.Render(view.paint);
}

std::string DescribeReplicas(const v1::Attempt& attempt, const View& view) {
  if (attempt.replicas().empty()) return "";
  Table table({"REPLICA", "STATE", "EXIT", "RAN", "CPU TIME", "PEAK MEMORY", "GPU", "GPU MEMORY",
               "PID", "POD", "NODE", "MESSAGE"});
  for (const v1::Replica& replica : attempt.replicas()) {
    const std::string state = absl::AsciiStrToLower(
        absl::StripPrefix(v1::ReplicaState_Name(replica.state()), "REPLICA_STATE_"));
    const UseWords use(replica.use());
    table.Add({{ReplicaName(replica.role(), replica.index())},
               {state, replica.state() == v1::REPLICA_STATE_FAILED ? Style::kRed : Style::kPlain},
               {replica.has_exit_code() ? absl::StrCat(replica.exit_code()) : ""},
               {RunTime(replica, view.now)},
               {use.cpu_time},
               {use.peak_memory},
               {use.gpu},
               {use.gpu_memory},
               {replica.pid() == 0 ? "" : absl::StrCat(replica.pid())},
               {replica.pod()},
               {replica.node()},
               {replica.message()}});
  }
  return "\n" + table.Render(view.paint);
}

}  // namespace

Style StyleOf(v1::Phase phase) {
  if (phase == v1::PHASE_RUNNING) return Style::kCyan;
  if (phase == v1::PHASE_SUCCEEDED) return Style::kGreen;
  if (phase == v1::PHASE_FAILED) return Style::kRed;
  return phase == v1::PHASE_CANCELLED ? Style::kPlain : Style::kYellow;
}

std::string Title(const v1::Experiment& experiment) {
  return Printable(absl::StrCat(experiment.spec().meta().name(), " (", experiment.id(), ")"));
}

std::string DescribePhase(v1::Phase phase, v1::Reason reason, const std::string& message,
                          const Painter& paint) {
  std::string text = paint(StyleOf(phase), PhaseWord(phase));
  if (reason != v1::REASON_UNSPECIFIED && phase != v1::PHASE_CANCELLED) {
    absl::StrAppend(&text, " (", ReasonWord(reason), ")");
  }
  if (!message.empty()) absl::StrAppend(&text, ": ", Printable(message));
  return text;
}

std::string DescribeBriefly(const v1::Experiment& experiment, const Painter& paint) {
  const v1::ExperimentStatus& status = experiment.status();
  return absl::StrCat(paint(Style::kBold, Title(experiment)), "  ",
                      DescribePhase(status.phase(), status.reason(), status.message(), paint),
                      "\n");
}

std::string DescribeExperiment(const v1::Experiment& experiment, const View& view) {
  std::string text = absl::StrCat(
      DescribeBriefly(experiment, view.paint), DescribeCause(experiment, view), "\n",
      DescribeTimes(experiment, view), DescribeOrigins(experiment, view),
      DescribeRelations(experiment, view), DescribeSpec(experiment.spec(), view),
      DescribePlaces(experiment.status(), view), DescribeAttempts(experiment.status(), view),
      (experiment.status().attempts().empty()
           ? ""
           : DescribeReplicas(*experiment.status().attempts().rbegin(), view)));
  if (!experiment.warnings().empty()) text += "\n";
  for (const v1::Violation& warning : experiment.warnings()) {
    text += DescribeViolation(warning, "", Severity::kWarning, view.paint);
  }
  return text;
}

std::string DescribeAttempt(const v1::Experiment& experiment, const v1::Attempt& attempt,
                            const View& view) {
  return absl::StrCat(Title(experiment), ", attempt ", attempt.number(), "\n",
                      Field("Ran", RunTime(attempt, view.now), view),
                      Field("Reason", ReasonOrNothing(attempt.reason()), view),
                      Field("Message", attempt.message(), view),
                      DescribeStacks(attempt.cause().stacks(), /*auxiliary_too=*/true, view.paint),
                      DescribeReplicas(attempt, view));
}

std::string DescribeList(const v1::ListExperimentsResponse& list,
                         const std::vector<std::string>& metrics, const View& view) {
  const bool show_namespaces = std::ranges::any_of(list.experiments(), [](const auto& experiment) {
    return experiment.spec().meta().namespace_() != "default";
  });
  std::vector<std::string> headings = {"ID", "NAME", "NAMESPACE", "PHASE", "ATTEMPT", "AGE", "RAN"};
  headings.insert(headings.end(), metrics.begin(), metrics.end());
  headings.insert(headings.end(), {"TAGS", "MESSAGE"});
  Table table(headings);
  for (const v1::Experiment& experiment : list.experiments()) {
    const v1::Meta& meta = experiment.spec().meta();
    const v1::ExperimentStatus& status = experiment.status();
    std::vector<Cell> row = {{experiment.id()},
                             {meta.name()},
                             {show_namespaces ? meta.namespace_() : ""},
                             {PhaseWord(status.phase()), StyleOf(status.phase())},
                             {absl::StrCat(status.attempts_size())},
                             {ShortDuration(view.now - FromProto(experiment.create_time()))},
                             {RunTime(status, view.now)}};
    for (const std::string& name : metrics) {
      const auto found = status.metrics().find(name);
      row.emplace_back(found == status.metrics().end() ? "-" : absl::StrCat(found->second));
    }
    row.emplace_back(absl::StrJoin(meta.tags(), ","));
    row.emplace_back(status.message());
    table.Add(std::move(row));
  }
  return table.Render(view.paint, view.width);
}

std::string DescribeEvent(const v1::Event& event, const std::string& subject, const View& view) {
  std::string text = view.paint(Style::kDim, ClockTime(FromProto(event.time()), view.now)) + "  ";
  if (!subject.empty()) absl::StrAppend(&text, Printable(subject), "  ");
  if (event.type() == v1::EVENT_TYPE_DELETED) return text + "Deleted\n";
  text += DescribePhase(event.phase(), event.reason(), event.message(), view.paint);
  if (event.attempt() > 1) {
    text += view.paint(Style::kDim, absl::StrCat("  [attempt ", event.attempt(), "]"));
  }
  return text + "\n";
}

std::string DescribeViolation(const v1::Violation& violation, const std::string& source,
                              Severity severity, const Painter& paint) {
  std::string place = Printable(source);
  if (!source.empty() && violation.line() > 0) {
    absl::StrAppend(&place, ":", violation.line(), ":", violation.column());
  }
  return absl::StrCat(place.empty() ? "" : paint(Style::kBold, place + ":") + " ",
                      severity == Severity::kError ? paint(Style::kRed, "error:")
                                                   : paint(Style::kYellow, "warning:"),
                      " ", Printable(violation.field()), violation.field().empty() ? "" : ": ",
                      Printable(violation.description()), "\n");
}

}  // namespace slipway::cli
