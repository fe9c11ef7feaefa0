#pragma once

#include <string>
#include <vector>

#include "absl/time/time.h"
#include "slipway/v1/event.pb.h"
#include "slipway/v1/experiment_service.pb.h"
#include "tools/cli/output/words.h"

// Experiments and events as text for people. Each result is whole lines unless it says otherwise.
namespace slipway::cli {

// What all descriptions depend on.
struct View {
  Painter paint;
  absl::Time now;
  // Of the terminal; 0 for no limit.
  size_t width = 0;
};

Style StyleOf(v1::Phase phase);

// "digits (exp-123)", with no line feed.
std::string Title(const v1::Experiment& experiment);

// "Failed (oom_killed): worker-1 went over 1Gi", with no line feed.
std::string DescribePhase(v1::Phase phase, v1::Reason reason, const std::string& message,
                          const Painter& paint);

// The title and the phase.
std::string DescribeBriefly(const v1::Experiment& experiment, const Painter& paint);

// The phase and its cause first, then the spec in short, the attempts and the replicas.
std::string DescribeExperiment(const v1::Experiment& experiment, const View& view);

// How one attempt ended, and its replicas.
std::string DescribeAttempt(const v1::Experiment& experiment, const v1::Attempt& attempt,
                            const View& view);

// With a column for each of `metrics`.
std::string DescribeList(const v1::ListExperimentsResponse& list,
                         const std::vector<std::string>& metrics, const View& view);

// `subject` names the experiment, and may be empty.
std::string DescribeEvent(const v1::Event& event, const std::string& subject, const View& view);

// "job.yaml:3:5: error: meta.name: is missing", in the form that editors can jump to.
enum class Severity { kWarning, kError };
std::string DescribeViolation(const v1::Violation& violation, const std::string& source,
                              Severity severity, const Painter& paint);

}  // namespace slipway::cli
