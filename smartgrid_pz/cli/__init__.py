"""The command `smartgrid-pz`."""
