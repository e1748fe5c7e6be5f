"""What does this folder say? Scanning, decoding and parsing notes. Nothing here writes."""
