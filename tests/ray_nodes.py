"""Two Ray nodes on loopback. It prints their address and each one's process id, then waits."""

import sys

from ray.cluster_utils import Cluster

if __name__ == "__main__":
    cluster = Cluster()
    options = {"node_ip_address": "127.0.0.1", "object_store_memory": 80_000_000}
    nodes = [cluster.add_node(num_cpus=1, include_dashboard=False, **options) for _ in range(2)]
    raylets = (node.all_processes["raylet"][0].process.pid for node in nodes)
    print(cluster.address, *raylets, flush=True)
    sys.stdin.read()
    cluster.shutdown()
