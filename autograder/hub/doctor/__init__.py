"""What `bvkit doctor` checks."""
