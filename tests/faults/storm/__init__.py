"""Runs all five kinds of work on real processes while faults hit them, and then checks the guarantees.

python -m tests.faults.storm --faults 200 --seed 1 [--embedded]
"""
