"""The families of benchmarks. A contender imports its library itself, to keep it out of the others'
processes."""

from . import kmeans, linkage, ourselves, spectral

FAMILIES = {
    family.name: family
    for module in (linkage, kmeans, spectral, ourselves)
    for family in module.FAMILIES
}
