"""A CUDA device for PyTorch, on the host's memory. Its C++ is in `device/`."""

# This installs the device, if a child comes here first to unpickle a tensor.
import torch  # noqa: F401
