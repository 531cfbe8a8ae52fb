"""The experiments of the course, drawn by ``python -m bvcore.gallery``."""
