"""Make a course, and get its assignments ready to hand out."""
