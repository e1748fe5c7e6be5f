"""What is on disk? All SQL for the index and the history, and the usearch file."""
