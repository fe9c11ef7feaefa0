#include "common/server/host.h"
#include "services/watcher/component.h"

int main(int argc, char** argv) {
  slipway::HostOptions host_options{.program = "slipway-watcher",
                                    .grpc_listen = "127.0.0.1:50054",
                                    .metrics_listen = "127.0.0.1:9467"};
  slipway::watcher::Options options{.experiment = "127.0.0.1:50051"};
  slipway::Flags flags(host_options.program, "Tells subscribers what happens to experiments.");
  host_options.AddTo(flags);
  options.AddTo(flags);
  flags.Add("experiment", options.experiment, "The address of slipway-experiment");
  if (const auto exit_code = flags.Parse(argc, argv)) return *exit_code;

  return slipway::RunHost(host_options, [&](slipway::Host& host) {
    return host.Add(slipway::watcher::CreateComponent(host, options));
  });
}
