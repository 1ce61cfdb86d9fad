"""Each adapter's set-up guide. The pages in docs/platforms say the same at more length."""
