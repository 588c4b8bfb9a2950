"""Adapters for RL libraries: `sb3`, `torchrl`, `benchmarl` and `rllib`, each with its extra."""
