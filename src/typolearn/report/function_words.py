"""The function-word study's page, and its answer for the terminal."""
