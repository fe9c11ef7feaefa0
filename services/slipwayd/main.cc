#include "common/base/status_macros.h"
#include "common/server/host.h"
#include "gateway/component.h"
#include "services/experiment/component.h"
#include "services/experiment/store_commands.h"
#include "services/submitter/component.h"
#include "services/validator/component.h"
#include "services/watcher/component.h"

namespace slipway {
namespace {

int Main(int argc, char** argv) {
  HostOptions host_options{
      .program = "slipwayd", .grpc_listen = "127.0.0.1:50051", .metrics_listen = "127.0.0.1:9464"};
  validator::Options validator;
  submitter::Options submitter;
  experiment::StoreCommands store_commands;
  experiment::Options experiment;
  watcher::Options watcher;
  gateway::Options gateway;

  Flags flags(host_options.program, "All of Slipway's services in one process.");
  host_options.AddTo(flags);
  validator.AddTo(flags);
  submitter.AddTo(flags);
  experiment.AddTo(flags);
  store_commands.AddTo(flags);
  watcher.AddTo(flags);
  gateway.AddTo(flags);
  flags.Add("idle-exit", host_options.idle_exit,
            "Exit after so long with no calls and no unfinished experiments; 0 for never");
  if (const auto exit_code = flags.Parse(argc, argv)) return *exit_code;
  if (store_commands.any()) return store_commands.Run(host_options.data_dir, experiment.database);
  experiment.targets.insert(experiment.targets.begin(), "default=");
  host_options.other_private_paths = {flags.config_file(), experiment.StoreDirectory(),
                                      experiment.key_file};

  // Each comes after those that it calls, and so stops before them.
  return RunHost(host_options, [&](Host& host) {
    RETURN_IF_ERROR(host.Add(validator::CreateComponent(host, validator)));
    RETURN_IF_ERROR(host.Add(submitter::CreateComponent(host, submitter)));
    RETURN_IF_ERROR(host.Add(experiment::CreateComponent(host, experiment)));
    RETURN_IF_ERROR(host.Add(watcher::CreateComponent(host, watcher)));
    RETURN_IF_ERROR(host.Add(gateway::CreateComponent(host, gateway)));
    return absl::OkStatus();
  });
}

}  // namespace
}  // namespace slipway

int main(int argc, char** argv) { return slipway::Main(argc, argv); }
