"""The LLM proxy: we stand between a platform and its talking model."""
