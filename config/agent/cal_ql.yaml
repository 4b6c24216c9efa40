# Our reimplementation of Cal-QL (Nakamoto et al., 2023), on episodes weighted by their return.
defaults:
  - iql
  - _self_
method: cal_ql
temperature: 0.002
