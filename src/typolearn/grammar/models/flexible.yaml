# Perkins and Hunter, Figure 14: one plain PCFG, whose trees are classed by their majority order.
extends: word_order
core: {}
grammars: {}
classes:
  SVO: {subject_first: most, object_first: few}
  SOV: {subject_first: most, object_first: most}
  VOS: {subject_first: few, object_first: few}
  OVS: {subject_first: few, object_first: most}
