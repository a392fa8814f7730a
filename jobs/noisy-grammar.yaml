# Perkins and Hunter's figures, with learning curves. Given more, it adds your corpora and a UD release:
#   typolearn run noisy-grammar --set 'corpus.path=[Brown, Lyon]' --set ud.path=ud-treebanks-v2.17.tgz
study: noisy-grammar
paper: {rerun: true}
