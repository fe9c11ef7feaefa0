slipway_library(kubernetes_json
  SOURCES client/json.cc
  DEPS common_yaml)

slipway_library(kubernetes_client
  SOURCES client/api_client.cc client/credentials.cc client/kubeconfig.cc
          client/listing.cc client/remote_command.cc client/requests.cc client/watch.cc
  DEPS common_http_client common_websocket kubernetes_json)

# From a job to its objects. It needs no cluster, and no libcurl.
slipway_library(kubernetes_render
  SOURCES policy.cc preview.cc render/adaptation.cc render/code.cc render/indexed_jobs.cc
          render/job_sets.cc render/launcher.cc render/pod_group.cc render/pod_options.cc
          render/launcher_meeting.cc render/launcher_stop.cc render/names.cc render/pod_patch.cc
          render/placeholder.cc render/pod_template.cc render/probe_scripts.cc
          render/secrets.cc render/workloads.cc
  DEPS kubernetes_json submitter_backend)

slipway_library(kubernetes_backend
  SOURCES tracked_attempt.cc attempt_objects.cc attempt_pods.cc cluster_backend.cc diagnosis.cc dry_run.cc
          gang_timer.cc node_facts.cc node_tracker.cc placeholders.cc pod_resources.cc preflight.cc quota.cc
          inspection.cc log_cursor.cc log_follower.cc memo.cc orphan_collector.cc pod.cc replicas.cc tracker.cc
  DEPS common_auth kubernetes_client kubernetes_render)

slipway_library(kubeflow_render
  SOURCES kubeflow/conditions.cc kubeflow/training_jobs.cc
  DEPS kubernetes_render)
