"""Who is in the class, and tables as people save them."""
