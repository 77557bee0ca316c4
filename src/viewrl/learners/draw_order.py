"""Keep a compiled loss's random draws in the eager order, as torch does by itself from 2.13 on (pytorch#181245).

In another order, each crop would get another's numbers, and the loss could not be compared with the eager one.
"""

from itertools import pairwise

import torch
from torch._inductor.custom_graph_pass import CustomGraphPass, get_hash_for_files
from torch._inductor.fx_passes.control_dependencies import preserve_node_ordering
from torch.utils._ordered_set import OrderedSet


class DrawsInOrder(CustomGraphPass):
    """Makes each draw wait for the one before it."""

    def __call__(self, graph: torch.fx.Graph) -> None:
        """Change the graph in place."""
        draws = [node for node in graph.nodes if torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ())]
        preserve_node_ordering(graph, {later: OrderedSet([earlier]) for earlier, later in pairwise(draws)})

    def uuid(self) -> bytes:
        """What torch's cache knows this pass by."""
        return get_hash_for_files((__file__,))
