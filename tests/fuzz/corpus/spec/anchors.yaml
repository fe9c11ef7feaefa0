%YAML 1.2
---
x-task: &task {resources: cpu=1, cmd: !!str 'true'}
meta: {name: &n a, framework: Generic, tags: [*n]}
spec:
  a: {<<: [*task], replicas: 0}
  b-2:
    <<: *task
    cmd: |
      echo "a"
...
---
{meta: {name: b, cmd: x}, spec: {type: XGBoost, Worker: {}}}
