#include "common/server/host.h"
#include "gateway/component.h"

int main(int argc, char** argv) {
  slipway::HostOptions host_options{.program = "slipway-gateway",
                                    .metrics_listen = "127.0.0.1:9468"};
  slipway::gateway::Options options{.experiment = "127.0.0.1:50051",
                                    .validator = "127.0.0.1:50052",
                                    .watcher = "127.0.0.1:50054"};
  slipway::Flags flags(host_options.program, "Serves Slipway's REST API, and Apache Submarine's");
  host_options.AddTo(flags);
  options.AddTo(flags);
  flags.Add("experiment", options.experiment, "The address of the experiment service");
  flags.Add("validator", options.validator, "The address of the validator");
  flags.Add("watcher", options.watcher, "The address of the watcher");
  if (const std::optional<int> exit_code = flags.Parse(argc, argv)) return *exit_code;
  return slipway::RunHost(host_options, [&options](slipway::Host& host) {
    return host.Add(slipway::gateway::CreateComponent(host, options));
  });
}
