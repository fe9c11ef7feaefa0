"""A real one-node Kubernetes cluster that changes nothing on its host.

`commands` starts a `keeper`, which stays outside and cleans up. The keeper
starts `node`, the first process of new namespaces, which starts the rest.
"""
