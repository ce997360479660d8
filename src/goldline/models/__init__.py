"""Language models, chat models and COMET. Torch and transformers are imported only when needed."""
