"""The shell around the pure core: routes, storage, delivery and background work."""
