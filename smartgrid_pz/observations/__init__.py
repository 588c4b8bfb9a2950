"""What agents see: named features of a transition."""
