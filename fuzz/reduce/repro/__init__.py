"""The parts of repro.py. The tilecheck binary embeds them, and fills in `CASE` and `KERNEL`."""
