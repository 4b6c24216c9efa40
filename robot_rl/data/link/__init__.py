"""The link that carries episodes from actors to the learner."""
