"""What does this text mean? Text to vectors and to scores."""
