"""What a plan or a deployment would take. No system is started, and no model called."""
