#pragma once

#include "services/submitter/backends/kubernetes/render/workloads.h"

namespace slipway::submitter::kubeflow {

// One TFJob, PyTorchJob or XGBoostJob of kubeflow.org/v1. What the operator has no kind for, a
// Generic job or XGBoost with no Master, runs as Indexed Jobs.
const kubernetes::Workloads& TrainingJobs();

}  // namespace slipway::submitter::kubeflow
