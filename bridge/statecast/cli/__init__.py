"""The `statecast` command: one module a subcommand. Nothing else imports this package."""
