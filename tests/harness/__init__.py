"""What the end-to-end tests are written with: the runner, commands, checks, and ways to call inlay."""
