"""The course's web site. Its views parse a request, call one workflow, and show the outcome."""
