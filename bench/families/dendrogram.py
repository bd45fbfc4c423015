"""What is read from a linkage matrix, against SciPy. Both sides check the matrix first."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .. import inputs
from ..model import Case, Data, Family, Job, Maker, Source, equal_within

K = 20


def dendrogram(n: int) -> Maker:
    """Of points in the plane, with the height that cuts it into a tenth as many clusters."""

    def make(source: Source) -> Data:
        from quitefastmst import mst_euclid
        from scipy.cluster.hierarchy import DisjointSet

        heights, ends = mst_euclid(inputs.clustered(n, 2)(source)["X"])
        items = len(heights) + 1
        sets, clusters = DisjointSet(range(items)), list(range(items))
        rows: list[tuple[float, ...]] = []
        for height, (u, v) in zip(heights, ends.tolist(), strict=True):
            children = sorted((clusters[sets[u]], clusters[sets[v]]))
            sets.merge(u, v)
            clusters[sets[u]] = items + len(rows)
            rows.append((*children, height, sets.subset_size(u)))
        return {"Z": np.array(rows), "height": np.array(heights[-items // 10])}

    return make


def ours(data: Data, threads: int, call: str) -> Job:
    import clustr

    jobs: dict[str, Job] = {
        "cut into k": partial(clustr.cut, data["Z"], K),
        "cut at a height": partial(clustr.cut, data["Z"], height=float(data["height"])),
        "leaf order": partial(clustr.leaf_order, data["Z"]),
        "cophenetic": partial(clustr.cophenetic, data["Z"], threads=threads),
    }
    return jobs[call]


def scipy(data: Data, threads: int, call: str) -> Job:
    from scipy.cluster.hierarchy import cophenet, fcluster, leaves_list

    jobs: dict[str, Job] = {
        "cut into k": partial(fcluster, data["Z"], K, "maxclust"),
        "cut at a height": partial(fcluster, data["Z"], float(data["height"]), "distance"),
        "leaf order": partial(leaves_list, data["Z"]),
        "cophenetic": partial(cophenet, data["Z"]),
    }
    return jobs[call]


def checksum(data: Data, values: Any) -> float:
    return float(np.random.default_rng(0).random(len(values)) @ values)


def partition_checksum(data: Data, labels: Any) -> float:
    """The same however the clusters are numbered."""
    _, first_items, clusters = np.unique(labels, return_index=True, return_inverse=True)
    return checksum(data, first_items[clusters])


def case(call: str, n: int, score: Callable[[Data, Any], float]) -> Case:
    mine, theirs = partial(ours, call=call), partial(scipy, call=call)
    name = f"{call}, {inputs.count(n)} items"
    return Case(name, dendrogram(n), mine, {"scipy": theirs}, score, equal_within(1e-12))


SIZES = (100, 3000, 300_000)

CASES = [
    *(case("cut into k", n, partition_checksum) for n in SIZES),
    *(case("cut at a height", n, partition_checksum) for n in SIZES),
    *(case("leaf order", n, checksum) for n in SIZES),
    *(case("cophenetic", n, checksum) for n in (100, 1000, 10_000)),
]

FAMILIES = [Family("dendrogram", "Reading a dendrogram", "checksum", CASES, cappable=False)]
