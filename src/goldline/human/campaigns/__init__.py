"""Rating campaigns: who rates what, where the answers are kept, and the page that collects them."""
