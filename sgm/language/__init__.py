"""What are the words of this text? The same rules serve notes and questions."""
