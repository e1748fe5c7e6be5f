"""Speed, memory and endurance, measured through the real commands."""
