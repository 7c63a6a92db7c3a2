"""A question's plan as one SELECT."""
