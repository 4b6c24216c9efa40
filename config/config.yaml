# Defaults that no file sets are in the settings classes. docs/configuration.md lists every key.
defaults:
  - teleop: simulated  # before robot, which may override it
  - robot: twin
  - camera: wrist
  - reward: auto
  - agent: default
  - task: peg_insert  # last, since it may bring its own cameras
