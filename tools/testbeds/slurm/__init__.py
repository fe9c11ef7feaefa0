"""A real Slurm of three nodes that changes nothing on its host.

`commands` starts a `keeper`, which starts `login`: the first process of new namespaces, with the
controller. Each compute node is a `node`, in namespaces within those. All share the host's files.
"""
