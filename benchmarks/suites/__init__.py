"""Each module here is a suite: a function jobs(data) that yields Jobs, and a docstring that titles its table.

jobs() itself must be quick. Make the inputs in each job's setup, and keep its name the same at every scale.
"""
