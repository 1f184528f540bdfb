"""What the commands do. Only these modules join one stage of grading to the next."""
