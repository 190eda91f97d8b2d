"""Results to pages and figures. It computes no statistics."""
