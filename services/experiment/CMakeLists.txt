slipway_proto_library(experiment_record
  ROOT "${PROJECT_SOURCE_DIR}"
  SOURCES services/experiment/model/catalog_entries.proto services/experiment/model/record.proto
          services/experiment/model/sweep.proto
  DEPS slipway_messages)

# All that needs no transport and no database.
slipway_library(experiment_model
  SOURCES lifecycle/admission.cc lifecycle/dependencies.cc
          lifecycle/explanation.cc lifecycle/lifecycle.cc
          lifecycle/retry_policy.cc lifecycle/transition.cc lifecycle/update.cc
          lifecycle/wait_explanation.cc
          model/demand.cc model/earlier_attempts.cc model/experiment_view.cc model/failing_nodes.cc
          model/memory_growth.cc model/queue_entry.cc model/quota_state.cc model/record_state.cc
          model/experiment_id.cc model/job_home.cc model/resolution.cc
  DEPS common_spec experiment_record)

slipway_library(experiment_policy
  SOURCES scheduler/policy/decide.cc scheduler/policy/job.cc scheduler/policy/occupancy.cc
          scheduler/policy/preemption_rules.cc
          scheduler/policy/queue.cc scheduler/policy/quota.cc scheduler/policy/reservations.cc
          scheduler/policy/room.cc scheduler/policy/shares.cc scheduler/policy/victims.cc
  DEPS experiment_model Boost::headers absl::btree)

slipway_library(experiment_scheduler
  SOURCES scheduler/queue_metrics.cc scheduler/queue_state.cc scheduler/scheduler.cc
          scheduler/views.cc
  DEPS experiment_core experiment_policy prometheus-cpp::core)

# The store on SQLite, and what works through its interfaces.
slipway_library(experiment_core
  SOURCES store/sql/attempt_table.cc store/sql/candidates.cc store/sql/commit_notifier.cc
          store/sql/index_tables.cc store/sql/listing.cc store/sql/queue_tables.cc
          store/sql/record_writes.cc store/sql/sweep_tables.cc
          store/sql/schema.cc store/sql/snapshot_tables.cc store/sql/sql_catalog.cc
          store/sql/sql_pool.cc store/sql/sql_store.cc store/sql/sqlite_backup.cc
          store/sql/sqlite_sql.cc store/sql/sqlite_store.cc store/sql/tables.cc store/sql/upkeep.cc
          store/keyring.cc store/list_query.cc store/store.cc api/access.cc api/list_request.cc
          api/log_request.cc election/leader_elector.cc reconciler/reconciler.cc retention/pruner.cc
          secrets/vault.cc
  DEPS common_auth common_event common_sqlite experiment_model OpenSSL::Crypto)

slipway_library(experiment_sweeps
  SOURCES sweeps/rungs.cc sweeps/search_space.cc sweeps/sweep_controller.cc sweeps/sweep_driver.cc
          sweeps/sweep_state.cc
  DEPS experiment_core experiment_policy prometheus-cpp::core)

slipway_library(experiment_webhooks
  SOURCES webhooks/allowed_hosts.cc webhooks/dispatcher.cc webhooks/message.cc webhooks/outbox.cc
          webhooks/registry.cc
  DEPS common_http_client common_yaml experiment_core prometheus-cpp::core)

slipway_library(experiment_postgres
  SOURCES store/sql/postgres_leader_lock.cc store/sql/postgres_session.cc store/sql/postgres_sql.cc
          store/sql/postgres_store.cc store/sql/move_to_postgres.cc
  DEPS experiment_core PostgreSQL::PostgreSQL)

slipway_library(experiment_templates
  SOURCES templates/built_in.cc templates/definition.cc templates/filling.cc templates/inference.cc
          templates/placeholders.cc templates/role_parameters.cc templates/shell_command.cc
          templates/spec_tree.cc templates/values.cc
  DEPS common_yaml common_spec absl::str_format)

slipway_library(experiment_component
  SOURCES api/event_log_service.cc api/experiment_service.cc api/experiments.cc
          api/experiment_batches.cc api/experiment_creates.cc api/identity_service.cc
          api/experiment_dependencies.cc api/experiment_lists.cc api/experiment_resumes.cc
          api/inspection_service.cc api/sweep_service.cc api/trials_csv.cc targets/target_curves.cc
          api/scoped_requests.cc api/secret_service.cc api/webhook_service.cc key_file.cc
          api/queue_request.cc api/queue_services.cc api/queues.cc api/usage.cc
          api/metrics_service.cc api/output_service.cc api/snapshot_inspection.cc
          api/snapshot_service.cc api/template_services.cc targets/spec_checker.cc
          targets/targets.cc templates/environments.cc templates/forms.cc templates/templates.cc
          component.cc retention/options.cc scheduler/options.cc store_commands.cc
          targets/capacity_feed.cc targets/remote_target.cc targets/snapshot_uploader.cc telemetry.cc
  DEPS common_server experiment_postgres experiment_scheduler experiment_templates
       experiment_sweeps experiment_webhooks absl::str_format ${LIBARCHIVE} ZLIB::ZLIB)

slipway_program(slipway-experiment SOURCES main.cc DEPS experiment_component)
