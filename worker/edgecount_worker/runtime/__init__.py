"""The processes and threads that run jobs, watch them and repair what they leave."""
