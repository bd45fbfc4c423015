"""The families of benchmarks. A contender imports its library itself, to keep it out of the others'
processes."""

from . import dendrogram, growth, kmeans, linkage, loading, ourselves, spectral

FAMILIES = {
    family.name: family
    for module in (linkage, dendrogram, kmeans, spectral, loading, growth, ourselves)
    for family in module.FAMILIES
}
