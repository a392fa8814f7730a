# Every results figure of Perkins and Hunter, from their own corpora: no download.
study: noisy-grammar
curves: {samples: 10}
