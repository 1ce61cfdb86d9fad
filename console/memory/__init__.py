"""What each prompt kept, and runs of the memory evaluation."""
