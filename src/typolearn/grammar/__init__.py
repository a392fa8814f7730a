"""The noisy grammar learner."""
