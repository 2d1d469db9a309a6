"""Bard: a poet and a local language model write together."""
