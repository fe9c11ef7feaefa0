# What turns messages into text. It needs no gRPC.
slipway_library(cli_output
  SOURCES output/console.cc output/definitions.cc output/describe.cc output/log_printer.cc
          output/inspection.cc output/metrics.cc output/queues.cc output/sweeps.cc output/table.cc
          output/words.cc
  DEPS common_yaml common_spec)

slipway_program(slipway
  SOURCES command_line.cc follow.cc interrupt.cc main.cc selection.cc session.cc spec_files.cc
          params.cc submission.cc waiting.cc commands/definitions.cc commands/template.cc
          commands/cancel.cc commands/clone.cc commands/delete.cc commands/get.cc commands/list.cc
          commands/logs.cc commands/outputs.cc commands/render.cc commands/run.cc commands/server.cc
          commands/convert.cc commands/submit.cc commands/update.cc commands/validate.cc commands/wait.cc
          commands/queue.cc commands/target.cc commands/token.cc commands/usage.cc commands/watch.cc
          code/listing.cc code_option.cc code/packing.cc code/script.cc logins.cc notify_option.cc
          command_spec.cc showing.cc sweep_options.cc sweep_showing.cc terminal.cc yaml_values.cc
          commands/exec.cc commands/resume.cc commands/stack.cc commands/sweep.cc commands/top.cc
          commands/login.cc commands/secret.cc commands/webhook.cc
          launch_context.cc overrides.cc submit_options.cc violation_reports.cc
  DEPS cli_output client common_identities submitter_render validator_core
       absl::synchronization CLI11::CLI11)
# CLI11 is slow to optimise, and runs once.
set_source_files_properties(command_line.cc PROPERTIES
  COMPILE_DEFINITIONS "SLIPWAY_VERSION=\"${PROJECT_VERSION}\""
  COMPILE_OPTIONS -O0)
