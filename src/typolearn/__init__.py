"""Train learners on languages that do not exist, and say what the seeds can tell apart."""
