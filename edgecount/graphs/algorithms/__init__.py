"""How each kind of graph is built."""
