"""A CUDA device for PyTorch that lives in the CPU's memory."""
