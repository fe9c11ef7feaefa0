name: old
librarySpec: {name: TensorFlow, version: 2.1.0, image: a, cmd: b, envVars: {A: no}}
submitterSpec: {type: k8s, namespace: ns, configPath: null, kind: TFJob, apiVersion: v1}
taskSpecs: {Chief: {name: t, replicas: 1}, Evaluator: {}}
