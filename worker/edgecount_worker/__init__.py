"""Jobs and their kinds, the stores and brokers that hold them, and the processes that run them."""
