"""Job files, storage, Ray and MLflow."""
