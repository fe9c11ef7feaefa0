// usage: submit_and_watch SPEC_FILE
//
// Submits a spec to the server of SLIPWAY_SERVER, or to your own, and prints each phase and then
// the log. Exits with 0 if the job succeeded. The server may restart meanwhile.

#include <slipway/client/connect.h>

#include <fstream>
#include <iostream>
#include <iterator>

namespace v1 = slipway::v1;

absl::StatusOr<v1::Phase> Run(const std::string& spec) {
  const auto connected = slipway::client::Connect();
  if (!connected.ok()) return connected.status();
  slipway::client::Client& client = **connected;

  v1::CreateExperimentRequest create;
  create.set_text(spec);
  const absl::StatusOr<v1::Experiment> experiment = client.Create(create);
  if (!experiment.ok()) return experiment.status();

  v1::WatchExperimentsRequest watch;
  watch.set_experiment_id(experiment->id());
  v1::Phase phase = v1::PHASE_UNSPECIFIED;
  absl::Status status = client.Watch(watch, {}, [&phase](const v1::Event& event) {
    phase = event.phase();
    if (event.type() != v1::EVENT_TYPE_UPDATED) std::cout << v1::Phase_Name(phase) << std::endl;
  });
  if (!status.ok()) return status;

  v1::StreamLogsRequest logs;
  logs.set_id(experiment->id());
  status = client.StreamLogs(logs, {}, [](const v1::StreamLogsResponse& batch) {
    for (const v1::LogLine& line : batch.lines()) {
      std::cout << batch.role() << "-" << batch.index() << ": " << line.text() << "\n";
    }
  });
  if (!status.ok()) return status;
  return phase;
}

int main(int argc, char** argv) {
  std::ifstream file(argc == 2 ? argv[1] : "");
  if (!file) {
    std::cerr << "usage: submit_and_watch SPEC_FILE\n";
    return 2;
  }
  const absl::StatusOr<v1::Phase> phase = Run({std::istreambuf_iterator(file), {}});
  if (!phase.ok()) std::cerr << phase.status().message() << "\n";
  return phase.ok() && *phase == v1::PHASE_SUCCEEDED ? 0 : 1;
}
