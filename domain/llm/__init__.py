"""A model as the core knows it: prompts and completions, options, budgets, status and health."""
