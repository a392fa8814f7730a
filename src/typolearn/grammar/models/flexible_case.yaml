# Perkins and Hunter, Figure 19: one plain PCFG over case-marked strings.
extends: case_marking
core: {}
grammars: {}
classes:
  SVO: {subject_first: most, object_first: few}
  SOV: {subject_first: most, object_first: most}
  VOS: {subject_first: few, object_first: few}
  OVS: {subject_first: few, object_first: most}
