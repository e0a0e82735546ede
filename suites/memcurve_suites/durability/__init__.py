"""The durability suite: what survives kills, concurrent writers and corrections."""
