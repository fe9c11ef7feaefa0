#pragma once

#include <string>

#include "slipway/v1/environment_service.pb.h"
#include "slipway/v1/template_service.pb.h"
#include "tools/cli/output/describe.h"

// Templates and environments as text for people. Each result is whole lines.
namespace slipway::cli {

std::string DescribeDefinition(const v1::Template& definition, const View& view);
std::string DescribeDefinition(const v1::Environment& environment, const View& view);

std::string DescribeDefinitions(const v1::ListTemplatesResponse& list, const View& view);
std::string DescribeDefinitions(const v1::ListEnvironmentsResponse& list, const View& view);

}  // namespace slipway::cli
