"""The families of benchmarks. A contender imports its library itself, to keep it out of the others'
processes."""

from . import (
    command,
    dendrogram,
    growth,
    kmeans,
    kmeans_calls,
    linkage,
    loading,
    ourselves,
    spectral,
    spectral_parts,
)

FAMILIES = {
    family.name: family
    for module in (
        linkage,
        dendrogram,
        kmeans,
        kmeans_calls,
        spectral,
        spectral_parts,
        loading,
        command,
        growth,
        ourselves,
    )
    for family in module.FAMILIES
}
