"""The exact route: closed forms and quadrature, with neither PyMC nor ArviZ."""
