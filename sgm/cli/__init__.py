"""The commands, one to a module. Each parses, calls `Memory`, and prints."""
