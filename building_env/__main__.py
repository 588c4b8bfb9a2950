"""`python -m building_env`."""

from building_env.cli import app

app(prog_name="building-env")
