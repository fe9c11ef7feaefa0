#include "common/server/host.h"
#include "services/submitter/component.h"

int main(int argc, char** argv) {
  slipway::HostOptions host_options{.program = "slipway-submitter",
                                    .grpc_listen = "127.0.0.1:50053",
                                    .metrics_listen = "127.0.0.1:9466"};
  slipway::submitter::Options options;
  slipway::Flags flags(host_options.program, "Starts, observes and stops jobs on one backend");
  host_options.AddTo(flags);
  options.AddTo(flags);
  if (const std::optional<int> exit_code = flags.Parse(argc, argv)) return *exit_code;
  host_options.other_private_paths = {flags.config_file()};
  return slipway::RunHost(host_options, [&options](slipway::Host& host) {
    return host.Add(slipway::submitter::CreateComponent(host, options));
  });
}
