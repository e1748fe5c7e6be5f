"""What happened in each agent turn? Transcripts to rows, in a database of their own.

The Stop hook runs after every turn, so nothing here may import numpy, a model, or even `typing`.
"""
