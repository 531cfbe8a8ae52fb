"""Builds what students get from a master, and proves it sound."""
