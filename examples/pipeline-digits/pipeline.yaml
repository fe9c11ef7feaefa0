# Three jobs, each of which starts once those in its `after` have succeeded, and reads their files.
meta: {name: prepare, framework: Generic, cmd: python3 prepare.py}
spec: {Worker: {replicas: 1}}
---
meta: {name: train, framework: Generic, cmd: python3 train.py, after: [prepare]}
spec: {Worker: {replicas: 1}}
---
meta: {name: evaluate, framework: Generic, cmd: python3 evaluate.py, after: [prepare, train]}
spec: {Worker: {replicas: 1}}
