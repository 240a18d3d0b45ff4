"""Work in hand: tasks, conversations between agents, and modes."""
