# Perkins and Hunter, Tables C2 and C3, in romaji and then in Japanese script.
format: 1
language: jpn
aliases: [ja, japanese]
classes:
  CM: [ga, o, wa, "no", ni, mo, de, to, が, を, は, の, に, も, で, と]
  NAME: [Asatokun, Natchan, Nanami, Kakka, Okaasan, Jurichan, Natchi]
  NEG: [-nai, -ない]
  PRONOUN: [kore, koko, sore, kotchi, これ, ここ, それ, こっち]
  SFP: [ne, yo, ka, kanaa, naa, sa, jan, yan, mon, ね, よ, か, かなあ, なあ, さ, じゃん, やん, もん]
  V-SUFFIX: [-te, -de, -ba, -て, -で, -ば]
  OTHER: ["no", da, nani, tte, ni, kara, na, doko, janai, desu, soo, koo, de, to, ne, deshoo, dore,
    dare, nande, kono, kedo, doo, ya, の, だ, なに, 何, って, に, から, な, どこ, じゃない, です, そう,
    こう, で, と, ね, でしょう, どれ, だれ, 誰, なんで, この, けど, どう, や]
tags:
  "no": &marker
    CM: ["ptl:case|*", "ptl:attr|*", "ptl:post|*", "case|*", "post|*", "adp|*"]
  ni: *marker
  de: *marker
  to: *marker
  の: *marker
  に: *marker
  で: *marker
  と: *marker
  ne: &final
    SFP: ["ptl:fina*|*", "fina|*", "sfp|*", "ptl|*", "part|*"]
  ね: *final
noun: [_ CM]
verb: [_ NEG, _ SFP, _ V-SUFFIX]
case: {ga: ga, o: o, が: ga, を: o}
