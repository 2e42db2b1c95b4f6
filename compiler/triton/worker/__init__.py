"""Serves requests with the installed Triton. The tilecheck binary embeds this package."""
