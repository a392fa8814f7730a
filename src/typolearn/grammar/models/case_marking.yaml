# Perkins and Hunter, Figure 17. A grammar's name is its order, subject marker and object marker.
# NPS is a subject, NPO an object and NPA an adjunct.
noise:
  S: NPS VP | VP NPS | VP | NPA S | S NPA
  VP: V NPO | NPO V | V | NPA VP | VP NPA
  NPS: np-ga | np-o | np | NPA NPS | NPS NPA
  NPO: np-ga | np-o | np | NPA NPO | NPO NPA
  NPA: np-ga | np-o | np | NPA NPA
  V: v
core: {VP: V, NPA: np, V: v}
grammars:
  SVO_ga_o: {S: NPS VP, VP: V NPO, NPS: np-ga, NPO: np-o}
  SOV_ga_o: {S: NPS VP, VP: NPO V, NPS: np-ga, NPO: np-o}
  VOS_ga_o: {S: VP NPS, VP: V NPO, NPS: np-ga, NPO: np-o}
  OVS_ga_o: {S: VP NPS, VP: NPO V, NPS: np-ga, NPO: np-o}
  SVO_o_ga: {S: NPS VP, VP: V NPO, NPS: np-o, NPO: np-ga}
  SOV_o_ga: {S: NPS VP, VP: NPO V, NPS: np-o, NPO: np-ga}
  VOS_o_ga: {S: VP NPS, VP: V NPO, NPS: np-o, NPO: np-ga}
  OVS_o_ga: {S: VP NPS, VP: NPO V, NPS: np-o, NPO: np-ga}
shares:
  subject_first: {of: S -> NPS VP, against: S -> VP NPS}
  object_first: {of: VP -> NPO V, against: VP -> V NPO}
  ga_subject: {of: NPS -> np-ga, against: NPO -> np-ga}
  o_subject: {of: NPS -> np-o, against: NPO -> np-o}
