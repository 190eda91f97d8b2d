"""One PyMC model a family."""
