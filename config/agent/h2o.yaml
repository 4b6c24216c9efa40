# After H2O (Niu et al., 2022): give the twin's episodes as data=. The gap is one step's, so returns are too.
defaults:
  - warm
  - _self_
method: h2o
n_step: 1
offline:
  conservatism: 0.01
