"""Is the index up to date? Plan, apply, embed the backlog, and watch."""
