# SAC: it learns from its own episodes alone, takeovers included.
defaults: []
demo_share: 0.0
