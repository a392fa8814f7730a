# The word-order study on several dependency treebanks, with one report across them.
#   typolearn run word-order-multilingual \
#     --set 'corpus.path={Japanese: UD_Japanese-GSD, Turkish: UD_Turkish-BOUN}' --set wals.path=wals
languages:
  [original, vo-nrel-pre, vo-nrel-post, vo-reln-pre, vo-reln-post,
   ov-nrel-pre, ov-nrel-post, ov-reln-pre, ov-reln-post]
learners: [gpt2]
seeds: 3
# Bytes, since a script of thousands of characters would fill a small vocabulary by itself.
tokenizer: {type: bpe, vocabulary: 1000}
model: {layers: 2, width: 64, dropout: 0.1}
training: {steps: 600, learning_rate: 5.0e-3, weight_decay: 0.1}
