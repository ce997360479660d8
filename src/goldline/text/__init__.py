"""Text processing: tokenizers, normalizers, scripts, alignment, and labels and tags as arrays."""
