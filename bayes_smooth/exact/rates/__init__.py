"""The model of a learned base, with each category's rate integrated out.

Each category has a rate drawn from a `RateDensity`; the base is the rates over their sum; each
group is Dirichlet(A × base). In the likelihood the pseudocounts α_j = A × base_j are tied together
only by Π_g Γ(A) / Γ(A + N_g). That is a Laplace transform in A, so given its variable u they are
independent:

    p(α_j | x, u) ∝ g(log α_j) exp(-u α_j) Π_g (α_j)_{x_gj}

A `Stratum` is one value of u, named by the strength at which u = Σ_g ψ(A + N_g) - ψ(A). Inverting
the transform at that saddle point is the one approximation, and it is exact for a single vector.
"""
