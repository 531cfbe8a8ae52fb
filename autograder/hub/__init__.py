"""The course on JupyterHub: accounts, environments, the exchange and grading on submit."""
