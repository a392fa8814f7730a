"""Counterfactual languages."""
