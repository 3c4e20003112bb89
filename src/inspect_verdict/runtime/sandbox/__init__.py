"""Reading a sample's sandbox, and copying a folder into it."""
