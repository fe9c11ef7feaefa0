#include "services/experiment/retention/options.h"

#include <prometheus/counter.h>
#include <prometheus/registry.h>

#include "common/base/retention.h"
#include "common/base/status_macros.h"

namespace slipway::experiment {

void RetentionOptions::AddTo(Flags& flags) {
  flags.Add("keep-events", keep_events, "How far back a watch can resume: 12h, 30d or forever");
  flags.Add("keep-experiments", keep_experiments,
            "How long an experiment is kept once it has ended: 12h, 30d or forever");
}

absl::StatusOr<Pruner::Options> RetentionOptions::Parse(prometheus::Registry& metrics) const {
  Pruner::Options options;
  ASSIGN_OR_RETURN(options.keep_events, ParseRetention("--keep-events", keep_events));
  ASSIGN_OR_RETURN(options.keep_experiments,
                   ParseRetention("--keep-experiments", keep_experiments));
  prometheus::Counter& failures = prometheus::BuildCounter()
                                      .Name("slipway_pruning_failures_total")
                                      .Help("Failures to drop what is past its retention.")
                                      .Register(metrics)
                                      .Add({});
  options.on_failure = [&failures] { failures.Increment(); };
  return options;
}

}  // namespace slipway::experiment
