slipway_proto_library(experiment_record
  ROOT "${PROJECT_SOURCE_DIR}"
  SOURCES services/experiment/model/record.proto
  DEPS slipway_messages)

# All that needs no transport and no database.
slipway_library(experiment_model
  SOURCES lifecycle/admission.cc lifecycle/explanation.cc lifecycle/lifecycle.cc
          lifecycle/retry_policy.cc lifecycle/transition.cc lifecycle/wait_explanation.cc
          model/demand.cc model/earlier_attempts.cc model/experiment_view.cc model/failing_nodes.cc
          model/memory_growth.cc model/queue_entry.cc model/quota_state.cc model/record_state.cc
          model/resolution.cc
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
  SOURCES store/sql/attempt_table.cc store/sql/commit_notifier.cc store/sql/matches.cc
          store/sql/queue_tables.cc
          store/sql/schema.cc store/sql/snapshot_tables.cc store/sql/sql_catalog.cc
          store/sql/sql_pool.cc store/sql/sql_store.cc store/sql/sqlite_backup.cc
          store/sql/sqlite_sql.cc store/sql/sqlite_store.cc store/sql/tables.cc store/sql/upkeep.cc
          store/store.cc api/access.cc api/list_request.cc api/log_request.cc
          election/leader_elector.cc reconciler/reconciler.cc retention/pruner.cc
  DEPS common_auth common_event common_sqlite experiment_model)

slipway_library(experiment_postgres
  SOURCES store/sql/postgres_leader_lock.cc store/sql/postgres_session.cc store/sql/postgres_sql.cc
          store/sql/postgres_store.cc
  DEPS experiment_core PostgreSQL::PostgreSQL)

slipway_library(experiment_templates
  SOURCES templates/built_in.cc templates/definition.cc templates/filling.cc templates/inference.cc
          templates/placeholders.cc templates/role_parameters.cc templates/shell_command.cc
          templates/spec_tree.cc templates/values.cc
  DEPS common_yaml common_spec absl::str_format)

slipway_library(experiment_component
  SOURCES api/event_log_service.cc api/experiment_service.cc api/experiments.cc
          api/queue_request.cc api/queue_services.cc api/queues.cc api/usage.cc
          api/metrics_service.cc api/output_service.cc api/snapshot_inspection.cc
          api/snapshot_service.cc api/template_services.cc targets/spec_checker.cc
          targets/targets.cc templates/environments.cc templates/forms.cc templates/templates.cc
          component.cc retention/options.cc scheduler/options.cc store_commands.cc
          targets/capacity_feed.cc targets/remote_target.cc targets/snapshot_uploader.cc telemetry.cc
  DEPS common_server experiment_postgres experiment_scheduler experiment_templates absl::str_format
       ${LIBARCHIVE} ZLIB::ZLIB)

slipway_program(slipway-experiment SOURCES main.cc DEPS experiment_component)
