"""canvasd watches AI agents from outside and writes a receipt at each task boundary."""

__version__ = "0.1.0"
