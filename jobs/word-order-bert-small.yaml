# As word-order-small, but long enough for BERT to learn: about 50 minutes on two cores.
#   typolearn run word-order-bert-small --set corpus.path=gum/const
languages:
  [vo-nrel-pre, vo-nrel-post, vo-reln-pre, vo-reln-post,
   ov-nrel-pre, ov-nrel-post, ov-reln-pre, ov-reln-post]
learners: [bert]
seeds: 3
tokenizer: {vocabulary: 2000}
model: {layers: 2, width: 128, dropout: 0.0}
training: {epochs: 25, batch: 32, learning_rate: 1.5e-3, weight_decay: 0.1}
