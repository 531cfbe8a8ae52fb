"""The whole course in one file: taking it while the site runs, and making a course from it."""
