"""The simulated grid: its state, its three sets of rules, and the `World` that shows them."""
