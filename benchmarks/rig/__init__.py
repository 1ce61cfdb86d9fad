"""What the load benchmarks share: servers as processes, and scripted Vapi traffic on loopback."""
