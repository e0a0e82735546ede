"""Histories for any number of agents, each made on demand."""
