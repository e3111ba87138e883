"""Strongly connected components of a directed graph."""

from collections.abc import Callable, Hashable, Iterable, Iterator


def find_strong_components[Node: Hashable](
    nodes: Iterable[Node], get_successors: Callable[[Node], Iterable[Node]]
) -> Iterator[list[Node]]:
    """Yield each component after those that it reaches. Tarjan's algorithm, with an explicit stack."""
    discovery_indices: dict[Node, int] = {}
    #: Only the nodes that are not yet in a component have an entry.
    low_links: dict[Node, int] = {}
    open_nodes: list[Node] = []
    search_path: list[tuple[Node, Iterator[Node]]] = []

    def discover_node(node: Node) -> None:
        low_links[node] = discovery_indices[node] = len(discovery_indices)
        open_nodes.append(node)
        search_path.append((node, iter(get_successors(node))))

    for root in nodes:
        if root not in discovery_indices:
            discover_node(root)
        while search_path:
            node, successors = search_path[-1]
            for successor in successors:
                if successor not in discovery_indices:
                    discover_node(successor)
                    break
                if successor in low_links:
                    low_links[node] = min(low_links[node], discovery_indices[successor])
            else:
                search_path.pop()
                if low_links[node] < discovery_indices[node]:
                    parent = search_path[-1][0]
                    low_links[parent] = min(low_links[parent], low_links[node])
                    continue
                component: list[Node] = []
                while node in low_links:
                    component.append(open_nodes.pop())
                    del low_links[component[-1]]
                yield component
