#pragma once

#include <string>
#include <vector>

#include "slipway/v1/inspection_service.pb.h"
#include "tools/cli/output/describe.h"

// The use of resources, and stacks, as text for people.
namespace slipway::cli {

// Each is empty where it is not known.
struct UseWords {
  explicit UseWords(const v1::ResourceUse& use);

  std::string cpu;
  std::string cpu_time;
  std::string memory;
  std::string peak_memory;
  std::string gpu;
  std::string gpu_memory;
};

struct MeasuredExperiment {
  v1::Experiment experiment;
  v1::ResourceUseReport report;
};

// A row for each replica.
std::string DescribeUse(const std::vector<MeasuredExperiment>& measured, const View& view);

// Each after an empty line.
std::string DescribeStacks(const google::protobuf::RepeatedPtrField<v1::Stack>& stacks,
                           bool auxiliary_too, const Painter& paint);

}  // namespace slipway::cli
