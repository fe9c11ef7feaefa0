#pragma once

#include "slipway/v1/sweep_service.pb.h"

namespace slipway {

// Whether the trial has succeeded, failed, or been stopped or cancelled.
inline bool TrialHasEnded(const v1::Trial& trial) {
  return trial.state() >= v1::TRIAL_STATE_SUCCEEDED;
}

}  // namespace slipway
