#include "common/server/host.h"
#include "services/experiment/component.h"
#include "services/experiment/store_commands.h"

int main(int argc, char** argv) {
  slipway::HostOptions host_options{.program = "slipway-experiment",
                                    .grpc_listen = "127.0.0.1:50051",
                                    .metrics_listen = "127.0.0.1:9464"};
  slipway::experiment::Options options{.validator = "127.0.0.1:50052",
                                       .targets = {"default=127.0.0.1:50053"}};
  slipway::experiment::StoreCommands store_commands;
  slipway::Flags flags(host_options.program, "Stores experiments, and drives their lifecycle.");
  host_options.AddTo(flags);
  options.AddTo(flags);
  store_commands.AddTo(flags);
  flags.Add("validator", options.validator, "The address of slipway-validator");
  if (const auto exit_code = flags.Parse(argc, argv)) return *exit_code;
  if (store_commands.any()) return store_commands.Run(host_options.data_dir, options.database);

  return slipway::RunHost(host_options, [&](slipway::Host& host) {
    return host.Add(slipway::experiment::CreateComponent(host, options));
  });
}
