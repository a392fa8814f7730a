"""Readers for treebanks, transcripts and text, all ending in one Arrow schema."""
