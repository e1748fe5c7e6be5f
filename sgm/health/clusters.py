"""Groups of notes that link among themselves."""

from collections import Counter

import networkx

_CORE = 3000  # Louvain runs on this many of the best-linked notes; the rest join their neighbours


def find_clusters(links: "networkx.DiGraph[str]") -> list[list[str]]:
    """Largest first, each with its best-linked note first. A note with no links is in none."""
    degree = dict(links.degree)
    by_degree = sorted((path for path in links if degree[path]), key=lambda path: (-degree[path], path))
    # Sets of integers iterate alike in every run.
    number = {path: at for at, path in enumerate(by_degree[:_CORE])}
    core: networkx.Graph[int] = networkx.Graph()
    core.add_edges_from((number[a], number[b]) for a in number for b in links.successors(a) if b in number)
    groups = networkx.community.louvain_communities(core, seed=0, threshold=1e-3) if len(core) else []
    cluster = {by_degree[member]: at for at, members in enumerate(groups) for member in members}
    for _ in range(3):
        for path in by_degree:
            if path not in cluster:
                votes = Counter(
                    cluster[other] for other in networkx.all_neighbors(links, path) if other in cluster
                )
                cluster.update((path, best) for best, _ in votes.most_common(1))
    rest = links.subgraph(path for path in by_degree if path not in cluster)
    for at, island in enumerate(networkx.weakly_connected_components(rest), len(groups)):
        cluster |= dict.fromkeys(island, at)
    members: dict[int, list[str]] = {}
    for path in by_degree:
        members.setdefault(cluster[path], []).append(path)
    return sorted(members.values(), key=lambda paths: (-len(paths), paths[0]))
