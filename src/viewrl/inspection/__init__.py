"""What needs a trained model: loading it, and the small files that inspect jobs write."""
