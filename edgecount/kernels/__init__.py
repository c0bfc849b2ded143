"""Plumbing for fast code: compiling, vector instructions, hashing, ranks and BLAS threads."""
