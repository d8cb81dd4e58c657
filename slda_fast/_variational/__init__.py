"""Variational EM: one loop, and the responses that make it sLDA, NUF, NCF or regression."""
