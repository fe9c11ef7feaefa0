#include "common/spec/frameworks/framework.h"

namespace slipway {
namespace {

// SLIPWAY_HOSTS_<ROLE>, which every framework gets, is all the wiring there is.
std::vector<Variable> WireGeneric(absl::Span<const Peers> /*group*/, const Peers& /*self*/) {
  return {};
}

}  // namespace

constinit const Framework kGeneric = {.name = "Generic", .default_port = 7777, .wire = WireGeneric};

}  // namespace slipway
