"""Python's debuggers, and `print`, inside a kernel."""
