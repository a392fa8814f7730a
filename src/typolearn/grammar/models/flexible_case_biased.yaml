# Perkins and Hunter, Figure 19: a plain PCFG that prefers to use few rules.
extends: flexible_case
priors: {noise: 0.0001}
