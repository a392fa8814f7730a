# Perkins and Hunter, footnote 15: the order is known to be SOV, and only the markers are learned.
noise:
  S: NPS VP | VP | NPA S | S NPA
  VP: NPO V | V | NPA VP | VP NPA
  NPS: np-ga | np-o | np | NPA NPS | NPS NPA
  NPO: np-ga | np-o | np | NPA NPO | NPO NPA
  NPA: np-ga | np-o | np | NPA NPA
  V: v
core: {S: NPS VP, VP: NPO V | V, NPA: np, V: v}
grammars:
  SOV_ga_o: {NPS: np-ga, NPO: np-o}
  SOV_o_ga: {NPS: np-o, NPO: np-ga}
shares:
  ga_subject: {of: NPS -> np-ga, against: NPO -> np-ga}
  o_subject: {of: NPS -> np-o, against: NPO -> np-o}
