"""Watches an ordinary notebook's cells from inside its IPython, in a fork or a real Jupyter kernel.

A real kernel cannot read bvkit's files and is sent these as text, so they import only each other and
`shared/obstacles.py`.
"""
