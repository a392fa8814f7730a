# Function words, word order and dependency length in each language of a UD release.
#   typolearn run typology --set corpus.path=ud-treebanks-v2.17.tgz --set wals.path=wals
study: typology
