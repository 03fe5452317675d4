"""Child processes that never outlive their time limit, their task or their worker."""
