#pragma once

#include <optional>
#include <vector>

#include "services/experiment/scheduler/policy/shares.h"
#include "services/experiment/scheduler/policy/victims.h"

namespace slipway::experiment {

// A job that does not fit, and what it is up against. All of it must outlive a call.
struct Shortfall {
  const Job& job;
  const Need& need;
  // The room once the jobs that are stopping are gone.
  const Room& soon;
  // Nodes that it may not use.
  const NodeSet& closed;
  const Amounts& lacking;
  bool is_within_guarantee = false;
};

// Who may be stopped for whom.
class PreemptionRules {
 public:
  PreemptionRules(std::vector<Holder>& holders, Shares& shares, bool is_shared)
      : holders_(holders), shares_(shares), is_shared_(is_shared) {}

  // The jobs to stop so that it fits, if any will do. For a job within its guarantee that may be
  // none, where those that are stopping anyway make its room.
  std::optional<std::vector<Candidate>> FindVictims(const Shortfall& shortfall);

 private:
  // With `reclaims`, the job may stop other queues' borrowers, and must end up within its
  // guarantee.
  std::optional<std::vector<Candidate>> Search(const Shortfall& shortfall, bool reclaims);
  std::vector<Candidate> CandidatesFor(const Job& job, const Amounts& lacking, bool reclaims) const;
  std::optional<Preemptor::Right> RightOver(const Job& job, const Holder& holder,
                                            bool reclaims) const;
  // Whether a victim of the job's own queue would be within the guarantee afterwards.
  bool LeavesGuaranteeUnused(const Job& job, const std::vector<Candidate>& victims);

  std::vector<Holder>& holders_;
  Shares& shares_;
  const bool is_shared_;
};

}  // namespace slipway::experiment
