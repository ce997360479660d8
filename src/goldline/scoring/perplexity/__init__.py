"""The evaluation of language models by perplexity and bits per byte."""
