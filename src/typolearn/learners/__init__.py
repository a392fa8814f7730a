"""Tokenizers, models and the training step."""
