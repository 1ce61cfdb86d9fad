"""The pure core: events in, the call's state Σ and decisions out."""
