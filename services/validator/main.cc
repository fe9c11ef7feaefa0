#include "common/server/host.h"
#include "services/validator/component.h"

int main(int argc, char** argv) {
  slipway::HostOptions host_options{.program = "slipway-validator",
                                    .grpc_listen = "127.0.0.1:50052",
                                    .metrics_listen = "127.0.0.1:9465"};
  slipway::validator::Options options;
  slipway::Flags flags(host_options.program, "Parses, checks and normalises experiment specs");
  host_options.AddTo(flags);
  options.AddTo(flags);
  if (const std::optional<int> exit_code = flags.Parse(argc, argv)) return *exit_code;
  return slipway::RunHost(host_options, [&options](slipway::Host& host) {
    return host.Add(slipway::validator::CreateComponent(host, options));
  });
}
