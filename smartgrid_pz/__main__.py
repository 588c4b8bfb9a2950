"""`python -m smartgrid_pz`."""

from smartgrid_pz.cli.app import app

app(prog_name="smartgrid-pz")
