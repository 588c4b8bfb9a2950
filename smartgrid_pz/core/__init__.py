"""What both environments stand on: profiles, generators, batteries, tariffs and the optimiser."""
