"""A real Kubernetes cluster of several nodes that changes nothing on its host.

`commands` starts a `keeper`, which stays outside and cleans up. The keeper
starts `node`, the first process of new namespaces, which starts the control
plane and is the first node. Each further node is a `worker`, in namespaces
within those.
"""
