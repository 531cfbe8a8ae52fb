"""The course on JupyterHub: accounts, environments, sign-in, limits and the students' package."""
