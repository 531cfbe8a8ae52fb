"""Runs answers in a confined fork, and speaks plain data. Imports neither bvcore nor the checks."""
