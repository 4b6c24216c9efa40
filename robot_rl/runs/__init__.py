"""Run folders, the policies and episodes behind a path, and warm starts."""
