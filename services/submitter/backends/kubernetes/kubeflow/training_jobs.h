#pragma once

#include "services/submitter/backends/kubernetes/render/workloads.h"

namespace slipway::submitter::kubeflow {

// One TFJob, PyTorchJob, XGBoostJob or JAXJob of kubeflow.org/v1. What the operator cannot run,
// such as a Generic job, runs as Indexed Jobs.
const kubernetes::Workloads& TrainingJobs();

}  // namespace slipway::submitter::kubeflow
