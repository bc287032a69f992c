"""Everything in Statecast that is learned."""
