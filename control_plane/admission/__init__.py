"""What is turned away when there is more than a node or an account may take."""
