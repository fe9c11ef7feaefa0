slipway_proto_library(experiment_record
  ROOT "${PROJECT_SOURCE_DIR}"
  SOURCES services/experiment/record.proto
  DEPS slipway_messages)

# All that needs no transport.
slipway_library(experiment_core
  SOURCES api/access.cc api/list_request.cc api/log_request.cc environments/resolution.cc
          lifecycle/duties.cc lifecycle/explanation.cc lifecycle/lifecycle.cc
          lifecycle/memory_growth.cc lifecycle/retry_policy.cc lifecycle/transition.cc
          limits/places.cc limits/usher.cc retention/pruner.cc
          reconciler/event_loop.cc reconciler/reconciler.cc
          store/herald.cc store/schema.cc store/sql_catalog.cc store/sql_pool.cc store/sql_store.cc
          store/matches.cc store/snapshot_tables.cc store/store.cc store/tables.cc store/upkeep.cc
          store/sqlite_backup.cc store/sqlite_sql.cc store/sqlite_store.cc
  DEPS common_auth common_spec common_sqlite experiment_record ZLIB::ZLIB)

slipway_library(experiment_postgres
  SOURCES store/postgres_replicas.cc store/postgres_session.cc store/postgres_sql.cc
          store/postgres_store.cc
  DEPS experiment_core PostgreSQL::PostgreSQL)

slipway_library(experiment_templates
  SOURCES templates/built_in.cc templates/definition.cc templates/filling.cc templates/inference.cc
          templates/placeholders.cc templates/role_parameters.cc templates/shell_command.cc
          templates/spec_tree.cc templates/values.cc
  DEPS common_documents common_spec absl::str_format)

slipway_library(experiment_component
  SOURCES api/admission.cc api/event_log_service.cc api/experiment_service.cc api/experiments.cc
          api/metrics_service.cc api/output_service.cc api/snapshot_service.cc api/targets.cc
          api/template_services.cc snapshots/inspection.cc
          environments/environments.cc templates/forms.cc templates/templates.cc
          limits/options.cc retention/options.cc store_commands.cc
          component.cc reconciler/remote_target.cc telemetry.cc
  DEPS common_host experiment_postgres experiment_templates absl::str_format ${LIBARCHIVE}
       ZLIB::ZLIB)

slipway_program(slipway-experiment SOURCES main.cc DEPS experiment_component)
slipway_confine(slipway-experiment services/experiment)
