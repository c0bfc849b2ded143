"""Job lifecycle, stores, queues and task functions."""
