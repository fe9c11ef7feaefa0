"""Kubeflow's manifests run as they are, with all that they need of a pod."""

from support.api import pb
from support.cluster import BUSYBOX, ENTRYPOINT_IMAGE, NODES
from support.history import reasons


def test_a_pytorchjob_of_entrypoints_volumes_and_affinity_runs(tenant):
    tenant.kube.create("configmaps", {"metadata": {"name": "settings"}, "data": {"rate": "0.1"}})
    client = tenant.start()
    manifest = f"""
        apiVersion: kubeflow.org/v1
        kind: PyTorchJob
        metadata: {{name: mine, namespace: {tenant.namespace}}}
        spec:
          runPolicy: {{backoffLimit: 0}}
          pytorchReplicaSpecs:
            Master:
              restartPolicy: OnFailure
              template: &pod
                spec:
                  affinity:
                    nodeAffinity:
                      requiredDuringSchedulingIgnoredDuringExecution:
                        nodeSelectorTerms:
                          - matchExpressions:
                              - {{key: kubernetes.io/hostname, operator: In, values: [{NODES[2]}]}}
                  volumes: [{{name: settings, configMap: {{name: settings}}}}]
                  containers:
                    - name: pytorch
                      image: {ENTRYPOINT_IMAGE}
                      workingDir: /settings
                      args:
                        - |
                          echo $RANK $PET_NODE_RANK $WORLD_SIZE $(cat rate)
                          until [ -e /tmp/go ]; do sleep 0.3; done
                      volumeMounts: [{{name: settings, mountPath: /settings}}]
            Worker: {{replicas: 2, template: *pod}}
    """

    created = client.create(manifest)

    client.wait_for_log(created.id, "0.1", 3)
    tenant.release(created.id)
    done = client.wait(created.id, pb.PHASE_SUCCEEDED)
    assert sorted(client.logs(done.id)) == ["0 0 3 0.1", "1 1 3 0.1", "2 2 3 0.1"]
    assert {each.node for each in done.status.attempts[0].replicas} == {NODES[2]}
    assert [each.field for each in created.warnings] == [
        "spec.pytorchReplicaSpecs.Master.restartPolicy"
    ]


def test_a_trainjob_runs_with_the_runtime_in_its_file(tenant):
    client = tenant.start()
    manifest = f"""
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata: {{name: mine, namespace: {tenant.namespace}}}
spec:
  runtimeRef: {{name: small}}
  trainer: {{numNodes: 2, command: [echo, "$(PET_NODE_RANK) of $(PET_NNODES), $(WHO)"]}}
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata: {{name: small}}
spec:
  mlPolicy: {{torch: {{}}}}
  template:
    spec:
      replicatedJobs:
        - name: node
          template:
            spec:
              template:
                spec:
                  containers:
                    - {{name: node, image: {BUSYBOX}, env: [{{name: WHO, value: "it's me"}}]}}
"""

    done = client.run(manifest)

    assert reasons(done) == ["UNSPECIFIED"]
    assert sorted(client.logs(done.id)) == ["0 of 2, it's me", "1 of 2, it's me"]
