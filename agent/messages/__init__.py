"""What people send and are sent, apart from the channel that carries it."""
