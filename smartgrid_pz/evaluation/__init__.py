"""How good is a policy? Baselines, the optimum, KPIs and a report."""
