"""Running the cells of a plan as Ray tasks. Only `connection`, `driver` and `tasks` import Ray."""
