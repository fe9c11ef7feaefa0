slipway_library(validator_core
  SOURCES public/definitions.cc tree/decode.cc edits/edits.cc tree/encode.cc tree/fields.cc tree/node.cc tree/report.cc tree/resource_list.cc public/validate.cc
          tree/wording.cc
          dialects/dialects.cc dialects/job_form.cc dialects/responses.cc dialects/task_resources.cc
          rules/code.cc rules/commands.cc rules/kubernetes.cc rules/launchers.cc rules/names.cc
          rules/resources.cc
          rules/roles.cc rules/run_policy.cc rules/spec.cc rules/storage.cc rules/variables.cc
          text/json_reader.cc text/parse.cc public/split.cc text/tree_builder.cc text/yaml_reader.cc
  DEPS common_spec "${LIBYAML}" "${RE2}")

slipway_library(validator_component
  SOURCES component.cc definition_service.cc
  DEPS common_server validator_core)

slipway_program(slipway-validator
  SOURCES main.cc
  DEPS validator_component)
