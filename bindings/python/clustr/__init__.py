"""Exact single linkage, k-means and normalized-cut spectral clustering, from libclustr.

Calls that do real work take these keywords:

threads
    How many to use. The default is every CPU that the process is allowed, or one a rank with
    `comm`. Results do not depend on it.
progress
    True shows progress on standard error. A function is called with the stage and the share of it
    that is done, and cancels the call by raising.
comm
    An mpi4py communicator. Every rank makes the same call with its own rows.

Bad input raises ValueError.
"""

from ._context import ConvergenceError
from ._dendrogram import check_linkage, cophenetic, cut, leaf_order, leaf_positions, newick
from ._graph import ncut, neighbor_graph
from ._kmeans import KMeans
from ._library import __version__
from ._linkage import linkage, linkage_of_mst, mst, mst_of_edges, mst_of_part
from ._score import adjusted_rand, silhouette, silhouette_samples
from ._spectral import LopsidedWarning, SpectralClustering, spectral_embedding, suggest_k

__all__ = [
    "ConvergenceError",
    "KMeans",
    "LopsidedWarning",
    "SpectralClustering",
    "__version__",
    "adjusted_rand",
    "check_linkage",
    "cophenetic",
    "cut",
    "leaf_order",
    "leaf_positions",
    "linkage",
    "linkage_of_mst",
    "mst",
    "mst_of_edges",
    "mst_of_part",
    "ncut",
    "neighbor_graph",
    "newick",
    "silhouette",
    "silhouette_samples",
    "spectral_embedding",
    "suggest_k",
]
