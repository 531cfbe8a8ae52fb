"""The course folder: its paths, settings, received work and tables."""
