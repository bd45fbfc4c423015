"""What test_ranks.py runs under mpirun, on three ranks of which the middle one has no rows."""

import numpy as np
import pytest
from mpi4py import MPI
from numpy.testing import assert_allclose, assert_array_equal

import clustr

world = MPI.COMM_WORLD
X = np.random.default_rng(1).random((900, 2)) * (3, 1)
mine = slice(*[0, 200, 200, 900][world.rank :][:2])
last = world.rank == 2


def linkage_has_the_serial_bits():
    assert_array_equal(clustr.linkage(X[mine], comm=world), clustr.linkage(X))
    assert_array_equal(clustr.mst(X[mine], "cosine", 2, comm=world), clustr.mst(X, "cosine"))


def kmeans_has_the_serial_bits():
    serial = clustr.KMeans(7).fit(X, sample_weight=X[:, 0])
    spread = clustr.KMeans(7).fit(X[mine], sample_weight=X[mine, 0], comm=world)
    assert_array_equal(spread.labels_, serial.labels_[mine])
    assert_array_equal(spread.cluster_centers_, serial.cluster_centers_)


def spectral_finds_as_good_a_cut():
    W = clustr.neighbor_graph(X)
    serial = clustr.SpectralClustering(3).fit(W)
    for rows in (W[mine], X[mine]):
        spread = clustr.SpectralClustering(3).fit(rows, comm=world)
        assert_allclose(spread.eigenvalues_, serial.eigenvalues_, rtol=2e-4, atol=1e-12)
        assert spread.ncut_ < 1.05 * serial.ncut_
        assert clustr.ncut(W[mine], spread.labels_, comm=world) == pytest.approx(spread.ncut_)


def a_split_communicator_works_alone():
    half = world.Split(last)
    assert_array_equal(
        clustr.linkage(X[mine], comm=half), clustr.linkage(X[200:] if last else X[:200])
    )


def a_fault_on_one_rank_is_raised_on_all():
    with pytest.raises(ValueError, match="row"):  # found by the library
        clustr.linkage(X[mine] * (np.nan if last else 1), comm=world)
    with pytest.raises(ValueError, match="must hold numbers"):  # found in Python, at once
        clustr.linkage([["a", "b"]] if last else X[mine], comm=world)
    with pytest.raises(ValueError, match="max_iter"):  # and just before the call
        clustr.KMeans(2, max_iter=0 if last else 5).fit(X[mine], comm=world)
    with pytest.raises(ZeroDivisionError if last else RuntimeError):
        clustr.linkage(X[mine], comm=world, progress=lambda *_: 1 / (not last))
    with pytest.raises(ValueError, match="only points"):
        clustr.linkage([1.0, 2.0, 3.0], comm=world)


if __name__ == "__main__":
    a_fault_on_one_rank_is_raised_on_all()
    linkage_has_the_serial_bits()
    kmeans_has_the_serial_bits()
    spectral_finds_as_good_a_cut()
    a_split_communicator_works_alone()
    if world.allreduce(1) == 3 and last:
        print("all agree")
