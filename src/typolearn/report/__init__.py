"""Statistics, figures and the HTML page."""
