"""The server and its review page."""
