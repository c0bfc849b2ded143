"""One record for each kind of graph. They import no numba, so requests can be checked."""
