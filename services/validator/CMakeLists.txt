slipway_library(validator_core
  SOURCES dialects/dialects.cc dialects/job_form.cc dialects/responses.cc dialects/task_resources.cc
          dialects/kubeflow/manifests.cc dialects/kubeflow/part.cc dialects/kubeflow/pods.cc
          dialects/kubeflow/references.cc
          dialects/kubeflow/train_job.cc dialects/kubeflow/training_job.cc rules/affinity.cc
          edits/edits.cc public/definitions.cc public/split.cc public/validate.cc rules/code.cc
          rules/commands.cc rules/kubernetes.cc rules/launchers.cc rules/names.cc rules/resources.cc
          rules/roles.cc rules/run_policy.cc rules/spec.cc rules/storage.cc rules/variables.cc
          rules/sweep.cc rules/volumes.cc
          tree/decode.cc tree/encode.cc tree/fields.cc tree/report.cc tree/resource_list.cc
  DEPS common_spec common_yaml "${RE2}")

slipway_library(validator_component
  SOURCES component.cc definition_service.cc
  DEPS common_server validator_core)

slipway_program(slipway-validator
  SOURCES main.cc
  DEPS validator_component)
