"""Measures the shipped pipeline on question sets."""
