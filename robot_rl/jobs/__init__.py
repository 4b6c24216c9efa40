"""What the commands do: train, record, evaluate, deploy, import and fit."""
