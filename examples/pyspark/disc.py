"""DiSC on Spark: a tree for each split and each pair of splits, then a K-way merge.

pip install pyspark, and clustr on every executor; then: spark-submit disc.py
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyspark import SparkContext

import clustr

Array = NDArray[Any]
Split = tuple[int, tuple[Array, Array]]  # its number; its rows and their ids


def tree_of_pair(pair: tuple[Split, Split]) -> tuple[int, Array]:
    """Pairs that share a split get neighbouring keys, so the first merge drops most edges."""
    (i, first), (j, second) = pair
    sets = first if i == j else first + second
    return j * (j + 1) // 2 + i, clustr.mst_of_part(*sets, threads=1)


def merge(trees: Any) -> Array:
    return clustr.mst_of_edges(np.concatenate(list(trees)), threads=1)


def disc(splits: Any, ways: int = 4) -> Array:
    """The linkage matrix of an RDD of splits, numbered from 0."""
    trees = splits.cartesian(splits).filter(lambda pair: pair[0][0] <= pair[1][0]).map(tree_of_pair)
    count = math.comb(splits.count() + 1, 2)
    while count > 1:
        count = math.ceil(count / ways)
        trees = (
            trees.map(lambda tree: (tree[0] // ways, tree[1])).groupByKey(count).mapValues(merge)
        )
    return clustr.linkage_of_mst(trees.values().collect()[0])


if __name__ == "__main__":
    X = np.random.default_rng(0).random((20_000, 10))
    parts = [(X[ids], ids) for ids in np.array_split(np.arange(len(X)), 4)]
    with SparkContext(appName="DiSC") as spark:
        Z = disc(spark.parallelize(enumerate(parts), len(parts)))
    print(f"tree weight {Z[:, 2].sum():.6f}")
    print("the same as in one process:", np.array_equal(Z, clustr.linkage(X)))
