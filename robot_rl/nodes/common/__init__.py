"""What the nodes share: messages, QoS, subscriptions and a process's life."""
