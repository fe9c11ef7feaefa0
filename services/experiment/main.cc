#include "common/host/host.h"
#include "services/experiment/component.h"

int main(int argc, char** argv) {
  slipway::HostOptions host_options{.program = "slipway-experiment",
                                    .grpc_listen = "127.0.0.1:50051",
                                    .metrics_listen = "127.0.0.1:9464"};
  slipway::experiment::Options options{.validator = "127.0.0.1:50052",
                                       .targets = {"default=127.0.0.1:50053"}};
  slipway::Flags flags(host_options.program, "Stores experiments, and drives their lifecycle.");
  host_options.AddTo(flags);
  options.AddTo(flags);
  flags.Add("validator", options.validator, "The address of slipway-validator");
  if (const auto exit_code = flags.Parse(argc, argv)) return *exit_code;

  return slipway::RunHost(host_options, [&](slipway::Host& host) {
    return host.Add(slipway::experiment::CreateComponent(host, options));
  });
}
