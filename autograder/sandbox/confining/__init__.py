"""The walls: the files, system calls and disk that students' code may use, and ways to enforce them."""
