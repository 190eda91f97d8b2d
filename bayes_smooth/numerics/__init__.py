"""Special functions, Beta quantiles, quadrature and stable sums. Nothing here knows of counts."""
