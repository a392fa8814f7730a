"""What is measured on languages and on trained models."""
