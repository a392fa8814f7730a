# Perkins and Hunter, Figure 6a: which of two determiners is the rule, and which the exception?
noise:
  D: ka | bo
grammars:
  ka: {D: ka}
  bo: {D: bo}
