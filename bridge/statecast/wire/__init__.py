"""The protobuf messages, and their translation to and from arrays and plain data."""
