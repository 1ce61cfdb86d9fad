"""An API node's comings and goings: draining it, and what its absence may have cost the calls in progress."""
