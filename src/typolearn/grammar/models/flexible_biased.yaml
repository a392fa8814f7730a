# Perkins and Hunter, Figures 14 and 15: a plain PCFG that prefers to use few rules.
extends: flexible
priors: {noise: 0.0001}
