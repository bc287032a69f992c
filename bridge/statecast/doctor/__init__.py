"""What `statecast doctor` tries of the bridge. statecast_neural.doctor has the rest."""
