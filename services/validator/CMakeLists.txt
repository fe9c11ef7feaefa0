slipway_library(validator_core
  SOURCES definitions.cc decode.cc edits.cc encode.cc fields.cc node.cc report.cc resource_list.cc validate.cc
          wording.cc
          dialects/dialects.cc dialects/job_form.cc dialects/responses.cc dialects/task_resources.cc
          rules/code.cc rules/commands.cc rules/kubernetes.cc rules/launchers.cc rules/names.cc
          rules/resources.cc
          rules/roles.cc rules/run_policy.cc rules/spec.cc rules/storage.cc rules/variables.cc
          text/json_reader.cc text/parse.cc text/split.cc text/tree_builder.cc text/yaml_reader.cc
  DEPS common_spec "${LIBYAML}" "${RE2}")

slipway_library(validator_component
  SOURCES component.cc definition_service.cc
  DEPS common_host validator_core)

slipway_program(slipway-validator
  SOURCES main.cc
  DEPS validator_component)
slipway_confine(slipway-validator services/validator)
