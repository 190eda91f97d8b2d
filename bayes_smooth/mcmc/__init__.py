"""The sampled route: NUTS on prior times likelihood. It never imports the exact route."""
