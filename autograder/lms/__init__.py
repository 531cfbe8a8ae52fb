"""Files from and for a learning management system: rosters, bulk downloads and grades."""
