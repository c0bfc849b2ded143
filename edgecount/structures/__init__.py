"""The graphs beyond K-NN and MST: matching, Hamiltonian path and Delaunay."""
