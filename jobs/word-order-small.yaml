# The word-order study on a small treebank, such as GUM: about 10 minutes on two cores.
#   typolearn run word-order-small --set corpus.path=gum/const
languages:
  [vo-nrel-pre, vo-nrel-post, vo-reln-pre, vo-reln-post,
   ov-nrel-pre, ov-nrel-post, ov-reln-pre, ov-reln-post]
learners: [gpt2]
seeds: 3
tokenizer: {vocabulary: 2000}
model: {layers: 2, width: 96, dropout: 0.0}
training: {epochs: 3, learning_rate: 3.0e-3, weight_decay: 0.1}
