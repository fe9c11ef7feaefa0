#include "services/submitter/core/submitter.h"

#include <utility>

#include "common/base/files.h"
#include "common/base/status_macros.h"

namespace slipway::submitter {

absl::StatusOr<std::unique_ptr<Submitter>> Submitter::Create(const Settings& settings,
                                                             std::unique_ptr<Backend> backend,
                                                             prometheus::Registry& metrics) {
  std::unique_ptr<Submitter> submitter(new Submitter(settings));
  submitter->backend_ = std::move(backend);
  RETURN_IF_ERROR(submitter->Assemble(settings, metrics));
  return submitter;
}

absl::Status Submitter::Assemble(const Settings& settings, prometheus::Registry& metrics) {
  ASSIGN_OR_RETURN(lock_, LockDirectory(settings.directory));
  ASSIGN_OR_RETURN(ledger_,
                   Ledger::Open(settings.directory + "/ledger.db", settings.accepted_installation));
  core_loop_.Start();
  feeds_loop_.Start();
  cleanup_loop_.Start();
  feeds_ = std::make_unique<LogFeeds>(feeds_loop_, logs_, [this](const AttemptKey& key) {
    return core_loop_.Call([&] { return core_->StageOf(key); });
  });
  const auto reconsider = [this](const std::string& id) {
    feeds_loop_.Post([this, id] { feeds_->Reconsider(id); });
  };
  const auto abandon = [this](const std::string& id) {
    feeds_loop_.Post([this, id] { feeds_->Abandon(id); });
  };
  core_ = std::make_unique<Core>(Core::Parts{.loop = core_loop_,
                                             .cleanup_loop = cleanup_loop_,
                                             .ledger = *ledger_,
                                             .backend = *backend_,
                                             .logs = logs_,
                                             .metrics = metrics,
                                             .finish_grace = settings.finish_grace,
                                             .on_stage_changed = reconsider,
                                             .on_purged = abandon,
                                             .read_curves = settings.read_curves});
  RETURN_IF_ERROR(
      backend_->Start({*core_, logs_, metrics, settings.backend_directory(), capacity_}));
  log_expiry_ = std::make_unique<LogExpiry>(core_loop_, cleanup_loop_, *ledger_, logs_, metrics,
                                            settings.keep_logs);
  return core_loop_.Call([this] {
    log_expiry_->Start();
    return core_->Resume();
  });
}

Submitter::~Submitter() {
  // The feeds wait for the core, so they end first.
  feeds_loop_.Stop();
  cleanup_loop_.Stop();
  core_loop_.Stop();
  if (core_ != nullptr) core_->StopMonitor();
}

void Submitter::Close() {
  capacity_.Close();
  core_loop_.Post([this] { core_->Close(); });
  feeds_loop_.Post([this] { feeds_->Close(); });
}

}  // namespace slipway::submitter
