"""What the pages share, the server and the command line."""
