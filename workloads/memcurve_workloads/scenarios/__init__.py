"""Scenarios: conversations that plant, interfere and probe. Each folder here holds those of one suite."""
