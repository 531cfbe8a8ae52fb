"""The grader's side: starts forks and programs, talks to them, watches their limits and ends them."""
