"""App-of-Apps: a group's Applications, their own renders, and the rules between them."""
